"""Every format that is a table reads the same however it was saved."""

import pytest

from hyster_ilp.api.reading import read_labels, read_tracks
from tests.io.test_convert import content

# Each is a header, then rows.
TRACKS = {
    "csv": ("Time,ID,x,y\n", "0.0,Zoë,1.5,2\n0.5,Zoë,2.5,2\n1.0,Zoë,3.5,2\n"),
    "mot": ("", "1,4,1.5,2,3,4,0.5,-1,-1,-1\n2,4,2.5,2,3,4,0.5,-1,-1,-1\n"),
    "obsmat": ("", "0,1,1.5,0,2.5,1,0,1\n10,1,1.75,0,2.5,1,0,1\n"),
    "deeplabcut": ("scorer,s,s\nindividuals,Zoë,Zoë\nbodyparts,nose,nose\ncoords,x,y\n", "0,1.5,2\n1,2.5,2\n"),
}
LABELS = {
    "csv": ("event,object,start_s,end_s\n", "flée,Zoë,0.5,1.0\nsit,Zoë,0.0,0.5\n"),
    "boris": (
        "Observation id,a\nTime,FPS,Subject,Behavior,Status\n",
        "0.5,2.0,Zoë,flée,START\n1.0,2.0,Zoë,flée,STOP\n",
    ),
}
WAYS = {
    "semicolons": lambda header, rows: ((header + rows).replace(",", ";").replace(".", ","), "utf-8"),
    "tabs": lambda header, rows: ((header + rows).replace(",", "\t"), "utf-16"),
    "byte-order mark": lambda header, rows: (header + rows, "utf-8-sig"),
    "windows": lambda header, rows: ((header + rows).replace("\n", "\r\n"), "cp1252"),
    "capitals": lambda header, rows: (header.upper().replace("ZOË", "Zoë") + rows, "utf-8"),
    "spaces": lambda header, rows: ((header + rows).replace(",", " , "), "utf-8"),
    "empty rows": lambda header, rows: ((header + rows).replace("\n", "\n,,\n\n"), "utf-8"),
    "title": lambda header, rows: (f"Second try, by day\n\n{header}{rows}", "utf-8"),
    "unsorted": lambda header, rows: (header + "".join(reversed(rows.splitlines(keepends=True))), "utf-8"),
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("kind", TRACKS)
def test_tracks(save, kind, way):
    clean, saved = save("clean.csv", "".join(TRACKS[kind])), save("saved.csv", *WAYS[way](*TRACKS[kind]))
    one, two = read_tracks([clean, saved]).scenes
    assert content(one) == content(two)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize("kind", LABELS)
def test_labels(save, kind, way):
    scenes = read_tracks([save("a.csv", "".join(TRACKS["csv"]))]).scenes
    clean, saved = save("clean.csv", "".join(LABELS[kind])), save("saved.csv", *WAYS[way](*LABELS[kind]))
    assert sorted(read_labels([saved], scenes)) == sorted(read_labels([clean], scenes))
    assert ("a", "flée", "Zoë", "", 1, 2) in read_labels([saved], scenes)
