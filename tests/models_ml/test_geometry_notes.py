from models_ml.selectors.geometry_notes import geometric_errors

BLOCK = {"images": 20, "registered": 19, "reprojection_px": 0.314, "gsd_m": 0.00078}


def test_a_block_with_control_gives_its_errors_in_millimetres():
    errors = {"loo_mae": {"x": 0.00057, "y": 0.0009, "z": None}, "check_mae": None}
    text = geometric_errors(BLOCK | errors | {"reference": "control points"})
    assert "19 of 20 images aligned, with a mean reprojection error of 0.31 px." in text
    assert text.endswith("Leave-one-out mean absolute error: x 0.57 mm, y 0.9 mm.")


def test_a_block_without_control_says_that_its_error_is_not_measured():
    text = geometric_errors(BLOCK | {"loo_mae": None, "check_mae": None, "reference": "rig"})
    assert text.endswith("No control points measure its geometric error.")
