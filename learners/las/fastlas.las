% A rule costs as much as two wrong examples, and each of its conditions as one.
#bias("penalty(20, head(X)) :- in_head(X).").
#bias("penalty(10, body(X)) :- condition(X).").
#bias("condition(X) :- in_body(X), not implied(X).").
% With --delay-generalisation, FastLAS 2.1 keeps the rules with least pen/1, but miscounts it.
#bias("pen(1..N) :- N = #count { X : condition(X) }, N < 10.").
