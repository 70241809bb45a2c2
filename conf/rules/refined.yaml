# HySTER-2, with better rules for collisions and for the video's end.
sets: [refined]
