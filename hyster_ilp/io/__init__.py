"""Reading and writing users' files.

A `format.Format` recognises an `InputFile` by its content and reads it into `Contents`. Those in `tracks` give scenes,
those in `labels` give codings, and `pairing` puts each coding on its scene. `settings` has the `read.*` settings.

The formats share `sheet` (finding a table in a text file), `table` (its cells as names, numbers and times),
`json_file`, `xml_file`, `hdf5` and `timing` (frames and seconds). `parquet` and `workbook` turn those files into the
text of a table, so that every format of table is read from them too. `binary` tells files apart by their first bytes.

`tracks_writing` writes scenes as our CSV, and `suffixes` says what an output may be called.
"""
