"""The page in a real browser."""

import re

import pytest

from neuronet import Network, load

try:
    from playwright.sync_api import expect
except ImportError:  # The `browser` fixture says so.
    expect = None


class Bench:
    def __init__(self, page, address):
        self.page = page
        page.goto(address)
        expect(self.button("Play")).to_be_visible()

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def __getitem__(self, label):
        return self.page.get_by_label(label, exact=True)

    def click(self, *names):
        for name in names:
            self.button(name).click()

    def type(self, label, text):
        self[label].fill(text)
        self[label].press("Enter")

    def number(self, label):
        return float(self[label].inner_text().split("%")[0].replace(",", "").replace("−", "-"))

    def train(self, epochs):
        self.click("Play")
        while self.number("Epoch") < epochs:
            self.page.wait_for_timeout(50)
        self.click("Pause")
        expect(self.button("Play")).to_have_attribute("aria-pressed", "false")

    def download(self, name, path):
        with self.page.expect_download() as download:
            self.click(name)
        download.value.save_as(path)
        return path

    def upload(self, kind, name, content):
        self.page.set_input_files(f"[data-upload={kind}]", {"name": name, "mimeType": "text/plain", "buffer": content})


@pytest.fixture
def open_bench(blank_page, serve):
    return lambda *arguments, **settings: Bench(blank_page, serve(*arguments, **settings).address)


def test_play_learns_x_squared_and_a_reload_loses_nothing(open_bench, tmp_path):
    bench = open_bench()
    bench.train(80)
    bench.click("Neuron h1.2", "Gradients")
    expect(bench.button("Gradients")).to_have_attribute("aria-pressed", "true")
    epoch, loss = bench["Epoch"].inner_text(), bench["Test loss"].inner_text()
    bench.page.reload()
    expect(bench["Epoch"]).to_have_text(epoch)
    expect(bench["Test loss"]).to_have_text(loss)
    expect(bench.page.get_by_role("heading", name="h1.2")).to_be_visible()
    expect(bench.button("Gradients")).to_have_attribute("aria-pressed", "true")
    model = load(bench.download("Model", tmp_path / "model.json"))
    assert model.predict([-0.8, 0, 0.5]) == pytest.approx([0.64, 0, 0.25], abs=0.05)


def test_the_edges_follow_the_weights_while_training(open_bench):
    bench = open_bench("moons")
    between_layers = """() => {
      const canvas = document.querySelector("canvas.edges");
      return canvas.getContext("2d").getImageData(canvas.width / 2, 0, 1, canvas.height).data.join();
    }"""
    bench.click("Play")
    expect(bench.button("Play")).to_have_attribute("aria-pressed", "true")
    bench.page.wait_for_function(f"early => ({between_layers})() !== early", arg=bench.page.evaluate(between_layers))


def test_play_separates_the_spirals(open_bench):
    bench = open_bench()
    bench.click("Toy sets", "spirals")
    expect(bench.button("spirals")).to_have_attribute("aria-pressed", "true")
    bench["Speed"].press("End")
    bench.train(500)
    assert bench.number("Test accuracy") > 92


def test_a_table_is_learned_and_its_words_stay_text_in_the_page_and_its_export(open_bench, flowers, tmp_path):
    bench = open_bench()
    bench.upload("table", "<i>flowers.csv", flowers)
    expect(bench["Column to predict"]).to_have_value("kind")
    bench.train(40)
    assert bench.number("Test accuracy") == 100
    exported = bench.download("Web page", tmp_path / "page.html")
    for address in (bench.page.url, exported.as_uri()):
        page = Bench(bench.page, address).page
        expect(page.locator("[data-neuron=x1] .label")).to_have_text("</script><script>alert(2)</script>")
        expect(page.locator("header")).to_contain_text("<i>flowers.csv")
        assert page.locator("img, .neuron b, header i").count() == 0


def test_a_bad_file_or_formula_is_reported_and_the_run_stays(open_bench):
    bench = open_bench()
    bench.train(3)
    loss = bench["Training loss"].inner_text()
    bench.upload("open", "notes.json", b"[1, 2")
    expect(bench.page.locator(".message")).to_contain_text("not a neuronet model file")
    bench.upload("table", "huge.csv", bytes(6 << 20))
    expect(bench.page.locator(".message")).to_contain_text("the limit is 5 MB")
    bench.type("Formula", "sin(x")
    expect(bench.page.locator(".message")).to_contain_text("formula")
    bench.type("Learning rate", "-1")
    expect(bench["Learning rate"]).to_have_value("0.003")
    assert bench["Training loss"].inner_text() == loss


def test_clicking_an_edge_and_editing_its_weight_shows_the_effect_at_once(open_bench):
    network = Network.from_weights([[[2.0]]], [[0.0]])
    bench = open_bench(network, [3.0], [0.0])
    expect(bench["Training loss"]).to_have_text("36.00000")
    left, right = (bench.button(f"Neuron {name}").bounding_box() for name in ("x0", "y0"))
    bench.page.mouse.click((left["x"] + right["x"]) / 2, left["y"] + left["height"] / 2)
    expect(bench["Gradient of x0"]).to_have_text("36.000000")
    bench.type("Weight from x0", "-0,5")
    expect(bench["Training loss"]).to_have_text("2.25000")
    expect(bench["z"]).to_have_text("−1.500000")
    assert network["y0"].weights[0] == -0.5
    bench.click("Cut")
    expect(bench["Training loss"]).to_have_text("0.00000")


def test_dragging_along_the_loss_curve_rewinds(open_bench):
    bench = open_bench()
    first = bench["Training loss"].inner_text()
    bench.train(30)
    epoch, last = bench["Epoch"].inner_text(), bench["Training loss"].inner_text()
    curve, mouse = bench["Rewind"].bounding_box(), bench.page.mouse
    mouse.move(curve["x"] + curve["width"] * 0.55, curve["y"] + 40)
    mouse.down()
    expect(bench["Epoch"]).not_to_have_text(epoch)
    assert 0.3 < bench.number("Epoch") / int(epoch) < 0.7
    mouse.move(curve["x"] - 20, curve["y"] + 40, steps=3)
    expect(bench["Training loss"]).to_have_text(first)
    mouse.move(curve["x"] + curve["width"], curve["y"] + 40, steps=3)
    expect(bench["Training loss"]).to_have_text(last)


def test_clicking_the_plot_adds_points(open_bench):
    bench = open_bench()
    bench.click("Draw", "For a curve")
    expect(bench.page.locator("header")).to_contain_text("drawn points")
    for x in (100, 200):
        bench["Plot of the fit"].click(position={"x": x, "y": 100})
    expect(bench.page.locator(".summary")).to_contain_text("2 training samples")


def read_mazurs_deltas(bench):
    for _ in range(9):
        bench.page.keyboard.press("ArrowRight")
    for name, delta in {"y0": "0.138499", "y1": "−0.038098", "h1.0": "0.008771", "h1.1": "0.009954"}.items():
        expect(bench.page.locator(f"[data-neuron='{name}']")).to_contain_text(f"δ {delta}")
    bench.page.keyboard.press("ArrowLeft")
    expect(bench.page.locator(".neuron.current")).to_have_attribute("data-neuron", "h1.0")
    expect(bench["Working"]).to_contain_text("0.40 × 0.138499 + 0.50 × −0.038098")
    expect(bench.page.locator("[data-neuron='h1.1']")).not_to_contain_text("δ")


def test_mazurs_deltas_can_be_read_off_the_page_and_off_its_export(open_bench, tmp_path):
    bench = open_bench()
    bench.click("Toy sets", "Mazur's example")
    exported = bench.download("Web page", tmp_path / "mazur.html")
    read_mazurs_deltas(bench)
    bench.page.context.set_offline(True)
    read_mazurs_deltas(Bench(bench.page, exported.as_uri()))


def test_an_exported_run_plays_offline(open_bench, tmp_path):
    bench = open_bench("moons")
    first = bench["Training loss"].inner_text()
    bench.train(10)
    last, exported = bench["Training loss"].inner_text(), bench.download("Web page", tmp_path / "moons.html")
    bench.page.context.set_offline(True)
    replay = Bench(bench.page, exported.as_uri())
    replay.click("Reset", "Neuron h1.0")
    expect(replay["Training loss"]).to_have_text(first)
    expect(replay["Weight from x0"]).to_be_disabled()
    replay.click("Play")
    expect(replay["Training loss"]).to_have_text(last)


def test_the_keyboard_alone_reaches_a_weight_and_starts_training(open_bench):
    bench = open_bench(hidden=(2,))
    keyboard = bench.page.keyboard
    for _ in range(60):
        if bench.page.locator("[aria-label='Neuron h1.0']:focus").count() == 0:
            keyboard.press("Tab")
    keyboard.press("ArrowDown")
    keyboard.press("Enter")
    expect(bench.page.get_by_role("heading", name="h1.1")).to_be_visible()
    expect(bench["Weight from x0"]).to_be_editable()
    bench["Rewind"].press("Space")
    expect(bench["Epoch"]).not_to_have_text("0")


def test_it_fits_a_laptop_and_a_notebooks_width_in_both_themes(open_bench):
    bench = open_bench(hidden=(200,) + (15,) * 11, optimizer="sgd")
    bench.click("Neuron h1.0", "Step")
    expect(bench["Working"]).to_be_visible()
    size = "[document.documentElement.scrollWidth, document.documentElement.scrollHeight]"
    assert bench.page.evaluate(size) == [1366, 768]
    for width in (930, 640):
        bench.page.set_viewport_size({"width": width, "height": 768})
        assert bench.page.evaluate(size)[0] == width
    expect(bench.page.locator(".network")).to_have_css("background-color", "rgb(255, 255, 255)")
    bench.page.emulate_media(color_scheme="dark")
    expect(bench.page.locator(".network")).to_have_css("background-color", re.compile(r"rgb\(\d\d, \d\d, \d\d\)"))
    bench.click("Switch theme")
    expect(bench.page.locator(".network")).to_have_css("background-color", "rgb(255, 255, 255)")
