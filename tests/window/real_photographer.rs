//! A photographer's work in a real window. It takes the settings that `real_window` lists, and `HALATION_TEST_SHOOT`
//! for a folder of opaque images that follow the photo, in place of two copies of it.

use std::path::{Path, PathBuf};
use std::time::Instant;

use eframe::egui::{Key, Modifiers, pos2, vec2};
use halation::chain::Edits;
use halation::pixels::Sample;

use crate::editor::{Editor, PATIENCE, Sandbox, read};
use crate::real_moves::{assert_device, assert_same, cut, mean, photo};
use crate::real_pair::Pair;
use crate::x11::{Display, Window, setting};

crate::trials![a_shoot_gets_one_look];

const LOOK: &str = "LUT_1D_SIZE 2\n0 0 0\n1 1 0.5\n";
const STEPS: [&str; 8] = ["white_balance", "exposure", "curves", "lut3d", "unsharp", "straighten", "crop", "exposure"];

fn a_shoot_gets_one_look() {
    let (display, sandbox, twin) = (Display::new(), Sandbox::new(), Sandbox::new());
    let originals = gather_shoot(&sandbox);
    let (count, shots) = (originals.len(), Vec::from_iter(originals.iter().map(|(name, _)| name.clone())));
    for (name, bytes) in &originals {
        std::fs::write(sandbox.path(name), bytes).unwrap();
        std::fs::write(twin.path(name), include_bytes!("../../assets/sample.jpg")).unwrap();
    }
    let window = Window::open(&display, &sandbox, &sandbox.path(""), 1.0);
    assert_device(&window);
    assert_eq!(sandbox.path("").read_dir().unwrap().count(), count, "looking creates no file");
    let open_twin = |window: &Window| Editor::open_on(window.size(), &twin, &[twin.path("")]);
    let mut pair = Pair { twin: open_twin(&window), window, sandbox };

    look_through(&mut pair, &shots, 0, "shoot-plain");
    give_a_look(&mut pair);
    frame_and_darken_the_sky(&mut pair);
    compare(&mut pair);
    let colour = keep_versions(&mut pair);
    reorder_and_paste(&mut pair, &shots[1..]);

    // Dropping the window sends SIGKILL.
    let Pair { window, twin, sandbox } = pair;
    drop((window, twin));
    let window = Window::open(&display, &sandbox, &sandbox.path(""), 1.0);
    let mut pair = Pair { twin: open_twin(&window), window, sandbox };
    assert!(pair.canvas("shoot-reopened") == colour, "the edits are back");
    assert!(pair.twin.shows("Version mono"));
    look_through(&mut pair, &shots, STEPS.len() - 2, "shoot-pasted");
    export(&mut pair, &shots);
    assert_device(&pair.window);
    assert!(originals.iter().all(|(name, bytes)| std::fs::read(pair.sandbox.path(name)).unwrap() == *bytes));
    pair.window.quit();
}

/// Each shot's name and bytes.
fn gather_shoot(sandbox: &Sandbox) -> Vec<(String, Vec<u8>)> {
    let first = photo(sandbox);
    let mut others: Vec<PathBuf> = setting("SHOOT").map_or(vec![first.clone(); 2], |folder| {
        std::fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
    });
    others.sort();
    let shot = |(number, path): (usize, &PathBuf)| {
        (format!("{number:02}.{}", path.extension().unwrap().display()), std::fs::read(path).unwrap())
    };
    let shots = std::iter::once(&first).chain(&others).enumerate().map(shot).collect();
    std::fs::remove_file(first).unwrap();
    shots
}

impl Pair<'_> {
    /// Drags between two points, given as shares of the image's sides.
    fn drag_across(&mut self, from: [f32; 2], to: [f32; 2]) {
        self.await_stillness();
        let side = |axis: usize| self.window.frame["size"][axis].as_f64().unwrap() as f32;
        let [from, to] = [from, to].map(|[x, y]| self.at(x * side(0), y * side(1)));
        self.drag(from, to);
    }

    /// The canvas grows as the tool's bar goes, so this waits for a frame that is centred in the larger one.
    fn close_tool(&mut self) {
        let number = |value: &serde_json::Value| value.as_f64().unwrap();
        let smaller = number(&self.window.frame["pane"][3]);
        self.key("Return", Key::Enter);
        self.window.await_frame(|frame| {
            let height = 2.0 * number(&frame["origin"][1]) + number(&frame["scale"]) * number(&frame["size"][1]);
            number(&frame["pane"][3]) > smaller && (height - number(&frame["pane"][3])).abs() <= 1.0
        });
    }

    /// Waits until the sidecar of `shot` has these filters.
    fn await_saved(&self, shot: &str, filters: &[&str]) {
        let (path, start) = (self.sandbox.path(format!("{shot}.halation.toml")), Instant::now());
        let saved = |path: &Path| {
            let steps = Edits::load(path).unwrap_or_default().chain.steps;
            Vec::from_iter(steps.iter().map(|step| step.settings.filter().id))
        };
        while saved(&path) != filters {
            assert!(start.elapsed() < PATIENCE, "{shot} has {:?}", saved(&path));
            std::thread::yield_now();
        }
    }
}

/// Steps to the last shot and back, and prints how soon each was on screen.
fn look_through(pair: &mut Pair, shots: &[String], filters: usize, screenshot: &str) {
    let step = |window: &mut Window, key: &str, shot: &str| {
        let start = Instant::now();
        window.key(key);
        window.await_event("image", |path| path.as_str().unwrap().ends_with(shot));
        window.await_frame(|_| true);
        start.elapsed()
    };
    let mut times = Vec::new();
    for shot in &shots[1..] {
        times.push(step(&mut pair.window, "Right", shot));
        let upright = read(pair.sandbox.path(shot)).size();
        assert_eq!(pair.window.frame["size"], serde_json::json!([upright.width, upright.height]), "{shot}");
        assert_eq!(pair.window.frame["filters"], filters, "{shot}");
        pair.await_stillness();
        pair.window.screenshot(&format!("{screenshot}-{shot}"));
    }
    shots.iter().rev().skip(1).for_each(|shot| _ = step(&mut pair.window, "Left", shot));
    times.sort();
    println!(
        "{screenshot}: the next image takes {:.0?}, and at most {:.0?}",
        times[times.len() / 2],
        times.last().unwrap()
    );
}

fn give_a_look(pair: &mut Pair) {
    pair.add_filter("exposure");
    pair.fill("EV value", "0,3");
    pair.window.await_edit();
    pair.click("Step 1: Exposure");
    pair.key("w", Key::W);
    pair.window.await_frame(|frame| frame["filters"] == 2);
    let before = pair.canvas("shoot-exposed");
    pair.drag_across([0.5, 0.9], [0.5, 0.9]);
    pair.window.await_edit();
    pair.close_tool();
    assert!(pair.canvas("shoot-balanced") != before);
    pair.click("Step 1: White balance");

    pair.add_filter("curves");
    pair.click("Step 3: Curves");
    for sandbox in [&pair.sandbox, &pair.twin.sandbox] {
        std::fs::write(sandbox.path("look.cube"), LOOK).unwrap();
    }
    let blue = |pair: &Pair, name| pair.canvas(name).pixels().map(|pixel| f64::from(pixel[2])).sum::<f64>();
    let plain = blue(pair, "shoot-curves");
    pair.add_filter("lut3d");
    pair.choose_file("Choose File", "look.cube");
    pair.window.await_edit();
    pair.click("Blend and mask 3D LUT");
    pair.fill("Opacity value", "60");
    pair.window.await_edit();
    assert!((blue(pair, "shoot-look") / plain - 0.7).abs() < 0.02, "60% of a look that halves blue");
    pair.click("Step 4: 3D LUT");
    pair.add_filter("unsharp");
    pair.click("Step 5: Unsharp mask");
}

fn frame_and_darken_the_sky(pair: &mut Pair) {
    pair.key("r", Key::R);
    pair.window.await_frame(|frame| frame["filters"] == 6);
    pair.drag_across([0.2, 0.49], [0.8, 0.51]);
    pair.window.await_edit();
    pair.key("c", Key::C);
    pair.window.await_frame(|frame| frame["filters"] == 7);
    pair.click("4:5");
    pair.close_tool();
    assert!(pair.window.frame["size"][0].as_u64() < pair.window.frame["size"][1].as_u64());
    ["Step 6: Straighten", "Step 7: Crop"].into_iter().for_each(|step| pair.click(step));

    let bright = mean(&pair.canvas("shoot-framed"));
    pair.add_filter("exposure");
    pair.fill("EV value", "-1.5");
    pair.window.await_edit();
    let dark = mean(&pair.canvas("shoot-darkened"));
    pair.click("Blend and mask Exposure");
    pair.click("Add a linear gradient");
    pair.window.await_edit();
    pair.drag_across([0.3, 0.3], [0.3, 0.7]);
    pair.window.await_edit();
    pair.close_tool();
    pair.click("Step 8: Exposure");
    assert!((dark + 1.0..bright - 1.0).contains(&mean(&pair.canvas("shoot-masked"))));
    pair.await_saved("00.jpg", &STEPS);
}

/// At 100%, each side of the split is what the canvas shows of it alone.
fn compare(pair: &mut Pair) {
    pair.window.key("1");
    pair.window.await_frame(|frame| frame["scale"] == 1.0);
    let after = pair.window.screenshot("shoot-after");
    pair.window.hold_key("b");
    pair.window.await_frame(|frame| frame["has_before"] == true);
    let before = pair.window.screenshot("shoot-before");
    pair.window.release_key("b");

    pair.window.key("s");
    pair.await_stillness();
    let [left, top, width, height] = pair.window.pane();
    let (middle, moved) = (pos2((left + width / 2) as f32, (top + height / 2) as f32), width / 2 + 60);
    pair.window.move_to(middle);
    pair.window.hold_button();
    for shift in [30.0, 60.0] {
        pair.window.move_to(middle + vec2(shift, 0.0));
        pair.await_stillness();
    }
    pair.window.flick_away();
    pair.await_stillness();
    let split = pair.window.screenshot("shoot-split");
    let [near, far] =
        [0..moved - 20, moved + 20..width].map(|x| [left + x.start, top + 60, x.end - x.start, height - 120]);
    assert!(cut(&before, near) != cut(&after, near));
    assert_same(&cut(&split, near), &cut(&before, near), "left of the split");
    assert_same(&cut(&split, far), &cut(&after, far), "right of the split");
    pair.window.key("s");
    pair.window.key("f");
    pair.window.await_frame(|frame| frame["scale"] != 1.0 && frame["has_before"] == false);
}

/// Leaves the colour version on the canvas, and returns its picture.
fn keep_versions(pair: &mut Pair) -> image::RgbImage {
    let colour = pair.canvas("shoot-colour");
    pair.enter(|pair| pair.key("v", Key::V), "colour");
    pair.add_filter("black_and_white");
    pair.enter(|pair| pair.key("v", Key::V), "mono");
    pair.await_stillness();
    let mono = pair.canvas("shoot-mono");
    assert!(mono != colour);
    for (name, picture) in [("colour", &colour), ("mono", &mono), ("colour", &colour)] {
        pair.click(&format!("Version {name}"));
        pair.window.await_frame(|frame| frame["filters"] == STEPS.len() + usize::from(name == "mono"));
        assert!(pair.canvas(&format!("shoot-{name}")) == *picture);
    }
    colour
}

fn reorder_and_paste(pair: &mut Pair, others: &[String]) {
    let [from, to] =
        ["Step 5: Unsharp mask", "Step 3: Curves"].map(|name| pair.twin.rect(name).left_center() + vec2(40.0, -4.0));
    pair.window.move_to(from);
    pair.window.hold_button();
    for point in [from.lerp(to, 0.5), to] {
        pair.window.move_to(point);
        pair.await_stillness();
    }
    pair.window.flick_away();
    let mut reordered = STEPS;
    reordered[2..5].rotate_right(1);
    pair.await_saved("00.jpg", &reordered);
    pair.window.key("ctrl+z");
    pair.await_saved("00.jpg", &STEPS);

    pair.window.key("ctrl+c");
    pair.window.await_notice("Copied 8 filters");
    pair.window.key("ctrl+a");
    let unframed = [&STEPS[..5], &STEPS[7..]].concat();
    for (key, filters) in [("ctrl+shift+v", &unframed[..]), ("ctrl+z", &[]), ("ctrl+y", &unframed)] {
        pair.window.key(key);
        others.iter().for_each(|shot| pair.await_saved(shot, filters));
    }
    pair.await_saved("00.jpg", &STEPS);
}

fn export(pair: &mut Pair, shots: &[String]) {
    pair.window.key("ctrl+shift+e");
    pair.twin.press(Modifiers::COMMAND | Modifiers::SHIFT, Key::E);
    pair.window.await_event("dry run", |count| count == shots.len());
    pair.choose("Format", "JPEG");
    pair.click("Limit the long edge");
    let edge = 2048.min(pair.window.frame["size"][1].as_u64().unwrap() as usize - 100);
    pair.fill("Long edge", &edge.to_string());
    pair.choose("Colour space", "Convert to sRGB");
    pair.choose("Metadata", "Keep all but GPS");
    pair.await_stillness();
    pair.window.screenshot("shoot-batch");
    pair.window.key("ctrl+Return");
    pair.twin.key(Key::Escape);
    pair.window.await_notice(&format!("Batch finished: {} written", shots.len()));
    let small = read(pair.sandbox.path("exported/00.jpg")).size();
    assert!(small.height == edge && (5 * small.width).abs_diff(4 * edge) <= 5);

    pair.window.key("ctrl+e");
    pair.twin.ctrl(Key::E);
    pair.choose("Format", "TIFF");
    pair.choose("Depth", "16-bit");
    pair.click("File");
    pair.enter_path("full.tif");
    pair.window.await_notice("Exported");
    assert_eq!(read(pair.sandbox.path("full.tif")).sample(), Sample::U16);
}
