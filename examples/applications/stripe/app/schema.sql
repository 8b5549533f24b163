create table orders (
  id text primary key,
  customer text not null,
  cents integer not null,
  payment text,
  paid_at timestamptz
);
