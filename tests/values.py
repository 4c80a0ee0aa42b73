from trials.selectors.scores import values_by_assessment


def unit_values(assessment):
    return values_by_assessment([assessment])[assessment.pk]
