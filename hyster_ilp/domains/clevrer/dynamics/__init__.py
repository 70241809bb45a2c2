"""What will happen in a scene, and what would without an object.

`fitting` fits the `physics` to a scene's tracks, and `roll_outs` runs it forward many times over the fit's uncertainty.
`view` says where on the floor an object is seen.
"""
