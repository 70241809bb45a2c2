% The last sample of a scene, after which there is no second one to wait for.

last_time(T) :- time(T), not time(T+1).
