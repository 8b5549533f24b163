const PATHS = {
  check: "M3 8.5l3.2 3.2L13 4.8",
  cross: "M4 4l8 8M12 4l-8 8",
  dots: "M3.5 8h.01M8 8h.01M12.5 8h.01",
  bolt: "M9 1.5L3 9h4.5L7 14.5 13 7H8.5z",
  play: "M4.5 2.8v10.4L13 8z",
  pause: "M5.5 3v10M10.5 3v10",
  back: "M10 3L5 8l5 5",
  forward: "M6 3l5 5-5 5",
  rewind: "M4 3v10M12 3L7 8l5 5",
  person: "M8 7.5a2.5 2.5 0 100-5 2.5 2.5 0 000 5zM3 13.5c.6-2.3 2.5-3.5 5-3.5s4.4 1.2 5 3.5",
  save: "M4 2.5h8v11l-4-3-4 3z",
  effect: "M2 4h12v8.5H2zM2 7h12",
  fork: "M4 2.5v11M4 10c0-3 8-1.5 8-5.5V2.5",
  bulb: "M6 13.8h4M6 11c0-1.5-2-2.3-2-5a4 4 0 018 0c0 2.7-2 3.5-2 5z",
  link: "M6.5 9.5l3-3M7.5 4.2l1-1a3 3 0 014.3 4.3l-1 1M8.5 11.8l-1 1a3 3 0 01-4.3-4.3l1-1",
  moon: "M13.5 9.5a5.8 5.8 0 01-7-7 5.8 5.8 0 107 7z",
};

export type IconName = keyof typeof PATHS;

/** Decoration only: whatever it means is also said in words. */
export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
