//! A microscopist's work in a real window, on a specimen that the test makes. It takes the settings that
//! `real_window` lists, and runs as `window real_inspector --nocapture`.

use std::process::Command;

use eframe::egui::{Key, vec2};
use serde_json::{Value, json};

use crate::editor::{Editor, Sandbox, read};
use crate::real_moves::{assert_device, mean};
use crate::real_pair::Pair;
use crate::specimen::{BEAD_BOX, Specimen};
use crate::x11::{Display, Window, binary};

crate::trials![flatten_measure_find_and_export];

const SIDE: usize = 2048;

impl Pair<'_> {
    fn toggle_inspector(&mut self) {
        let pane = self.window.frame["pane"].clone();
        self.window.key("i");
        self.window.await_frame(|frame| frame["pane"] != pane);
        self.twin.key(Key::I);
    }

    fn await_reading(&mut self, name: &str, test: impl Fn(&Value) -> bool) -> Value {
        self.window.await_event("readings", |readings| !readings[name].is_null() && test(&readings[name]))[name].clone()
    }
}

fn flatten_measure_find_and_export() {
    let (display, sandbox, twin) = (Display::new(), Sandbox::new(), Sandbox::new());
    let (specimen, _) = (Specimen::new(&sandbox, SIDE), Specimen::new(&twin, 256));
    let window = Window::open(&display, &sandbox, &sandbox.path("slide/cells.tif"), 1.0);
    assert_device(&window);
    let twin = Editor::open_on(window.size(), &twin, &[twin.path("slide/cells.tif")]);
    let mut pair = Pair { window, twin, sandbox };

    look_at_counts(&mut pair, &specimen);
    flatten_and_clean(&mut pair);
    measure_and_find(&mut pair, &specimen);
    compare_during_a_drag(&mut pair);
    export_floats(&mut pair);
    assert_device(&pair.window);
    pair.window.quit();
}

fn look_at_counts(pair: &mut Pair, specimen: &Specimen) {
    assert!(mean(&pair.canvas("counts")) > 20.0, "the counts are visible at once");
    pair.window.move_to(pair.at(1000.0, 700.0));
    let pixel = pair.await_reading("pixel", |_| true);
    let [x, y] = [0, 1].map(|axis| pixel[axis].as_u64().unwrap() as usize);
    assert_eq!((65535.0 * pixel[2][0].as_f64().unwrap()).round(), f64::from(specimen.count(x, y)));

    pair.toggle_inspector();
    for (map, is_grey) in [("Viridis", false), ("None", true)] {
        pair.choose("Colour map", map);
        pair.window.await_frame(|_| true);
        assert_eq!(pair.canvas(&format!("map-{map}")).pixels().all(|pixel| pixel[0] == pixel[2]), is_grey);
    }
    pair.toggle_inspector();
}

fn flatten_and_clean(pair: &mut Pair) {
    for (number, file) in [(1, "dark.tif"), (2, "flat.tif")] {
        pair.add_filter("combine");
        pair.choose_file("Choose File", file);
        pair.window.await_edit();
        if number == 2 {
            pair.choose("Operation", "Divide");
            pair.window.await_edit();
        }
        pair.click(&format!("Step {number}: Combine with image"));
    }
    ["median", "gaussian", "morphology"].into_iter().for_each(|id| pair.add_filter(id));
    pair.toggle_inspector();
    let mut seen = Vec::new();
    for step in ["Step 3: Median", "Step 4: Gaussian blur", "Step 5: Morphology"] {
        pair.click(step);
        pair.window.await_frame(|_| true);
        let shown = pair.canvas(&step.replace(": ", "-").replace(' ', "-").to_lowercase());
        assert!(!seen.contains(&shown), "{step} looks like an earlier one");
        seen.push(shown);
    }
    pair.click("Step 5: Morphology");
}

fn measure_and_find(pair: &mut Pair, specimen: &Specimen) {
    pair.window.key("1");
    pair.window.await_frame(|frame| frame["scale"] == 1.0);
    let from_middle = |bead: &&[usize; 2]| bead[0].abs_diff(SIDE / 2) + bead[1].abs_diff(SIDE / 2);
    let [x, y] = specimen.beads.iter().min_by_key(from_middle).unwrap().map(|along| along as f32);
    let half = BEAD_BOX as f32 / 2.0;

    pair.click("Measure");
    pair.drag(pair.at(x - half, y - half), pair.at(x + half, y + half));
    let area = [x - half, y - half, x + half, y + half].map(|edge| json!(edge as i64));
    let measured = pair.await_reading("box", |measured| measured.as_array().unwrap()[..4] == area);
    assert!((0.2..0.4).contains(&measured[4].as_f64().unwrap()), "a bead covers about half of its box: {measured}");
    pair.click("Line");
    pair.drag(pair.at(x - 100.0, y), pair.at(x + 100.0, y));
    pair.await_reading("line_points", |points| points == 201);
    pair.window.screenshot("box-and-line");

    pair.click("Find");
    pair.click("Use the measured box");
    pair.await_reading("matches", |count| count == specimen.beads.len());
    let plain = pair.canvas("matches");
    pair.click("Show the score map");
    pair.await_reading("matches", |_| true);
    pair.choose_file("Save the matches", "beads.csv");
    pair.window.await_notice("Saved");
    assert!(pair.canvas("scores") != plain);
    specimen.assert_found_in(&std::fs::read_to_string(pair.sandbox.path("beads.csv")).unwrap(), 1);
}

fn compare_during_a_drag(pair: &mut Pair) {
    pair.click("Compare");
    pair.bring_up("A file…", |pair| pair.click("Reference"));
    pair.choose_file("A file…", "good.tif");
    pair.window.await_frame(|_| true);
    pair.choose("Show", "Difference");
    pair.window.await_frame(|frame| frame["layer"] == "difference");

    let track = pair.twin.rect("Sigma");
    let mut seen = Vec::new();
    pair.window.move_to(track.left_center() + vec2(90.0, 0.0));
    pair.window.hold_button();
    for points in [110.0, 170.0, 230.0] {
        let shown = pair.window.frame["generation"].as_u64();
        let earlier = seen.last().map_or(f64::INFINITY, |&(psnr, _)| psnr);
        pair.window.move_to(track.left_center() + vec2(points, 0.0));
        // A frame is reported once it is painted, and on a GPU its readings come sooner.
        let readings = pair.window.await_event("readings", |readings| {
            readings["generation"].as_u64() > shown
                && readings["measures"]["psnr"].as_f64().is_some_and(|psnr| psnr < earlier)
        });
        pair.window.await_generation(&readings);
        assert_eq!(pair.window.frame["is_dragging"], true);
        let measures = &readings["measures"];
        println!("an exact frame of the drag took {} ms, and gave {measures}", pair.window.frame["render_ms"]);
        seen.push((measures["psnr"].as_f64().unwrap(), mean(&pair.canvas("difference"))));
    }
    assert!(seen[2].1 > seen[0].1, "the difference map brightens as the blur grows: {seen:?}");
    pair.window.flick_away();
    pair.window.await_edit();
}

fn export_floats(pair: &mut Pair) {
    pair.window.key("ctrl+e");
    pair.twin.ctrl(Key::E);

    pair.window.await_event("proof", |proof| proof["clips"] == true);

    pair.choose("Depth", "32-bit float");
    pair.window.await_event("proof", |proof| proof["clips"] == false);

    pair.click("File");
    pair.enter_path("exported.tif");
    pair.window.await_notice("Exported");

    let mut apply = Command::new(binary());
    apply.args("apply slide/cells.tif -o applied.tif --depth 32 --device cpu".split(' '));
    assert!(
        apply.current_dir(pair.sandbox.path("")).env("HALATION_HOME", pair.sandbox.home()).status().unwrap().success()
    );
    let exported = halation::io::open(&pair.sandbox.path("exported.tif")).unwrap();
    assert_eq!(exported.metadata.density.unwrap().pixel_size_micrometres(), Some([0.1; 2]));
    let [own, applied] =
        [exported.image, read(pair.sandbox.path("applied.tif"))].map(|image| image.to_interleaved::<f32>());
    assert!(own.len() == SIDE * SIDE && own.iter().zip(applied).all(|(own, applied)| (own - applied).abs() <= 1e-4));
}
