% Where an object is, and which one it is.

in_region(A,Region,T) :- region_distance(A,Region,T,D), D <= 0.
named(A,A) :- object(A).
