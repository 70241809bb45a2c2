% Where an object is, and which one it is.

in_region(A,Region,T) :- region_distance(A,Region,T,D), D <= 0.
named(A,A) :- object(A).

% For the operators over time.
_out_of_view(A,T) :- object(A), time(T), not on_camera(A,T).
_leaves(A,T) :- on_camera(A,T-1), not on_camera(A,T).
