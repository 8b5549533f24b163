-- The fault-free Resume Contract at the paper preset, with its seven invariants, for Rumur.
const
  TASKS: 10; GATE: 5; VALUES: 4; RESUMES: 5; CRASHES: 4; STRAYS: 4;
  CONTINUE: 1;

-- Steps count from 1, and so do answers and decisions. An unused place in a list is 0.
type
  Step: 1 .. TASKS;
  Answer: 0 .. VALUES;

var
  next: 1 .. TASKS + 1;
  frontier, logged: 0 .. TASKS;
  answer: Answer;
  branches, consumptions: 0 .. RESUMES;
  crashes: 0 .. CRASHES;
  strays: 0 .. STRAYS;
  parked, asked, reentered, rebuilt: boolean;
  effects: array [Step] of 0 .. 2;
  log: array [Step] of record step: 0 .. TASKS; invalid: boolean; end;
  branch: array [1 .. RESUMES] of record supplied, served: Answer; end;
  recovery: array [1 .. CRASHES] of record frontier: 0 .. TASKS; decision: 0 .. CONTINUE; end;

procedure checkpoint(step: Step);
begin
  logged := logged + 1;
  log[logged].step := step;
  log[logged].invalid := false;
  if step > frontier then frontier := step; end;
  next := step + 1;
end;

procedure addBranch(v: Answer);
begin
  branches := branches + 1;
  branch[branches].supplied := v;
  branch[branches].served := v;
end;

startstate begin
  clear next; clear frontier; clear logged; clear answer; clear branches; clear consumptions; clear crashes;
  clear strays; clear parked; clear asked; clear reentered; clear rebuilt;
  clear effects; clear log; clear branch; clear recovery;
end;

rule "run" next <= TASKS & !parked & (next != GATE | answer != 0) ==> begin
  effects[next] := effects[next] + 1;
  if next <= frontier then reentered := true; end;
  checkpoint(next);
end;

rule "interrupt" next = GATE & !parked & !asked ==> begin
  parked := true;
  asked := true;
end;

ruleset v: 1 .. VALUES do
  rule "resume" parked & branches < RESUMES ==> begin
    parked := false;
    answer := v;
    consumptions := consumptions + 1;
    if effects[GATE] = 0 then effects[GATE] := 1; end;
    checkpoint(GATE);
    addBranch(v);
  end;

  rule "fork" answer != 0 & branches < RESUMES ==> begin
    addBranch(v);
  end;
end;

rule "crash" crashes < CRASHES & !parked & next >= 2 & next <= TASKS ==> begin
  crashes := crashes + 1;
  recovery[crashes].frontier := frontier;
  recovery[crashes].decision := CONTINUE;
  next := frontier + 1;
end;

rule "stray" next > TASKS & strays < STRAYS ==> begin
  strays := strays + 1;
end;

invariant "PC" !reentered & !rebuilt;
invariant "EO" forall i: Step do effects[i] <= 1 end;
invariant "FD" forall i: 1 .. RESUMES do branch[i].supplied = branch[i].served end;
invariant "CV" forall i: Step do !log[i].invalid end;
invariant "CO" effects[GATE] <= 1;
invariant "RD" forall i := 1 to CRASHES - 1 do forall j := i + 1 to CRASHES do
  recovery[i].frontier = recovery[j].frontier -> recovery[i].decision = recovery[j].decision
end end;
invariant "SC" consumptions <= 1;
