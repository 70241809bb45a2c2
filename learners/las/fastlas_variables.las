% Different variables are different objects. Saying so is free, and required.
different(A,B) :- object(A), object(B), A != B.
#modeb(different(var(object),var(object))).
#bias("implied(different(A,B)) :- in_body(different(A,B)).").
#bias(":- occurs(A), occurs(B), A < B, not in_body(different(A,B)).").
#bias(":- in_body(different(A,B)), A > B.").
#bias("occurs(X) :- occurs_pos(X). occurs(X) :- occurs_head(X).").
% With --delay-generalisation, FastLAS 2.1 wants variables in the order in which its sorted body names them, even those
% of the head, and so loses rules. A free literal that sorts first puts them in that order.
a(X) :- object(X).
#modeb(a(var(object))).
#bias("implied(a(X)) :- in_body(a(X)).").
#bias(":- occurs(X), not in_body(a(X)).").
% It also lists a rule for each trade between positives and negatives, which are too many. So a rule must cover a fifth
% of the positives, and can cover only one negative, and another for each five of its own.
#bias(":- #sum { 4,D : disj_satisfied(D); -1,D : disj_n_satisfied(D) } < 0.").
#bias(":- #sum { 1,D : disj_satisfied(D); -5,E : eg_uncov(E) } < -5.").
