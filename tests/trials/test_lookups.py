from trials.lookups import among


def test_among_finds_what_in_finds_whatever_the_ids(trial):
    ids = list(trial.units.values_list("pk", flat=True))
    for asked in ([], ids[:2], [ids[0], ids[0], -1, 2**63, -(10**30)]):
        found = set(ids) & set(asked)
        assert {unit.pk for unit in trial.units.filter(among("pk", asked))} == found
        assert trial.units.filter(~among("pk", asked)).count() == len(ids) - len(found)
