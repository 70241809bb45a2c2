% ILASP charges 1 for each literal, so its examples' penalties are on a smaller scale than FastLAS's.
