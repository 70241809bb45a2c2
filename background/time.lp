% Relations between times, as the second paper writes them: the point algebra, and consecutive steps.

time(consecutive,T1,T2) :- time(T1), time(T2), T2 = T1+1.
time(before,T1,T2) :- time(T1), time(T2), T1 < T2.
time(equals,T,T) :- time(T).
time(after,T1,T2) :- time(T1), time(T2), T1 > T2.
