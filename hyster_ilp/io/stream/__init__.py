"""A tracks CSV that is still being written.

    bytes ── lines ── rows ── frames ── pieces of scenes

- `lines` finds the header, and splits whatever has arrived into cells.
- `rows` reads the cells of one row, and says what is wrong with a row that cannot be read.
- `frames` puts one scene's rows in order, and makes a piece of the scene from the frames that are complete.
"""
