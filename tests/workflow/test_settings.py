import pytest
import yaml

from copula_lib.workflow.settings import entry, load_settings


def test_the_default_is_the_full_grid():
    comparison = entry(load_settings({}), "comparison").study
    assert (len(comparison.cells), comparison.replicates) == (4 * 3 * 3 * 6, 1000)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ("comparision: {}", "unknown key 'comparision'; allowed: seed, results"),
        (
            "comparison: {replicate: 3}",
            "at comparison: unknown key 'replicate'; allowed: replicates",
        ),
        (
            "comparison: {copulas: [{family: normal, rho: [1.5]}]}",
            r"copulas\[0\].rho: .*\(-1, 1\); got 1.5",
        ),
        (
            "comparison: {copulas: [{family: jo, tau: 0.5}]}",
            r"copulas\[0\].family: .*normal, t, frank",
        ),
        ("comparison: {copulas: [{family: frank, rho: 0.5}]}", "takes tau"),
        ("comparison: {copulas: [{family: t, rho: 0}, {family: t, rho: 0, df: 4}]}", "twice"),
        ("comparison: {margins: [gama]}", r"margins\[0\]: .*normal, cauchy"),
        ("comparison: {n: [10, 10]}", "comparison.n: lists 10 twice"),
        ("comparison: {n: []}", "comparison.n: .*at least 1"),
        ("comparison: {replicates: 0}", "replicates: .*greater than or equal to 1; got 0"),
        ("comparison: {methods: [hof]}", "methods: must be one of genest, polyserial"),
        ("comparison: {methods: [polychoric]}", "polychoric suits no cell"),
        ("comparison: {methods: [{name: hoff, options: {prior: 3}}]}", "allowed: prior_df"),
        ("comparison: {methods: [{name: a, function: 'absent.py:f'}]}", "no file absent.py"),
        ("comparison: {methods: [hoff, {name: hoff, label: x}]}", "two methods have the name"),
        ("comparison: {methods: [{name: genest, options: {ties: x}}]}", "ties: .*'mid', 'top'"),
        ("comparison: {methods: [{name: hoff, options: {prior_df: -1}}]}", "greater than 1"),
        ("comparison: {methods: [{name: hoff, sources: [absent.txt]}]}", "no file absent.txt"),
        ("figures: {font: Timez}", "figures.font: must be an installed font"),
        ("conditional: {curves: [wave]}", "constant, linear"),
        (
            "examples: {analyses: [{name: a, file: absent.csv, x: a, y: b, given: c}]}",
            "path that exists",
        ),
        ("studies: {all: {}}", "name of a shipped target"),
        ("studies: {a: {design: matrx}}", "studies.a: design must be .* comparison"),
        ("studies: {matrix: {design: matrix}}", "studies.matrix.grid: Field required"),
        ("studies: {matrix: {grid: {method: 1}}}", "cannot have a key 'method'"),
        ("studies: {robustness: {grid: {size: 5}}}", "takes no 'size'; .* family, strength, n"),
        ("studies: {matrix: {grid: {n: 5, p: 3}}}", "draw needs 'rho'"),
        ("studies: {matrix: {same_draws: [m]}}", "'m' is no key of the grid"),
        ("studies: {matrix: {methods: [{name: hoff, rank_based: true}]}}", "needs the design"),
        ("figures: {formats: [gif]}", "'pdf', 'png' or 'svg'"),
    ],
)
def test_a_mistake_gives_one_line_with_the_key_and_what_is_allowed(changes, message):
    with pytest.raises(ValueError, match=message) as error:
        load_settings(yaml.safe_load(changes))
    assert "\n" not in str(error.value)


@pytest.mark.parametrize("name", load_settings({}).names)
def test_a_manifests_config_is_a_config(name):
    first = entry(load_settings({}), name)
    second = entry(load_settings(first.config), name)
    assert (first.study, first.tasks) == (second.study, second.tasks)


def test_a_method_is_left_out_of_the_cells_that_it_does_not_suit():
    changes = {
        "margins": ["normal", "ordinal"],
        "methods": ["polychoric", {"name": "hoff", "where": {"n": 5}}],
    }
    study = entry(load_settings({"comparison": changes}), "comparison").study
    polychoric, hoff = (
        [cell for cell in study.cells if study.seen_by(method, cell)] for method in study.methods
    )
    assert {cell["margin"] for cell in polychoric} == {"ordinal"}
    assert {cell["n"] for cell in hoff} == {5}


def test_numbers_are_read_however_they_were_typed():
    changes = yaml.safe_load("comparison: {n: [1e3], methods: [{name: hoff, options: {ess: 2e2}}]}")
    typed_in = {"comparison": {"replicates": "10"}}
    study = entry(load_settings(changes, typed_in), "comparison").study
    assert ([study.cells[0]["n"]], study.replicates, study.methods[0].options["ess"]) == (
        [1000],
        10,
        200,
    )
