% What CLEVRER's move, stop and moving mean, given when objects are in motion. That is an event that lasts, motion(V).

initially(moving(V)) :- during(motion(V),0).
happens(move(V),T) :- during(motion(V),T), not holdsAt(moving(V),T).
happens(stop(V),T) :- holdsAt(moving(V),T), on_camera(V,T+1), not during(motion(V),T).
