//! A photographer gives a shoot one look, from opening the folder to the exports.

use eframe::egui::{Event, Key, Modifiers, vec2};
use halation::chain::{Chain, Edits};
use halation::pixels::{Sample, Size};

use crate::editor::{Editor, Sandbox, read};
use crate::tools::drag_between;

crate::trials![a_shoot_gets_one_look];

const SKY: [u8; 3] = [150, 170, 200];
const WARM_GREY: [u8; 3] = [120, 105, 90];
/// Takes a fifth of the blue away.
const LOOK: &str = "LUT_1D_SIZE 2\n0 0 0\n1 1 0.8\n";

fn a_shoot_gets_one_look() {
    let sandbox = Sandbox::new();
    let shots = [("a.png", [600, 400]), ("b.png", [400, 600]), ("c.png", [900, 600])];
    let paths =
        shots.map(|(name, size)| sandbox.image(name, size, |_, y| if y < size[1] / 2 { SKY } else { WARM_GREY }));
    let originals = paths.each_ref().map(|path| std::fs::read(path).unwrap());
    let mut editor = Editor::open(&sandbox, &[sandbox.path("")]);
    assert_eq!(sandbox.path("").read_dir().unwrap().count(), 3, "looking creates no file");

    give_a_look(&mut editor);
    frame_and_darken_the_sky(&mut editor);
    compare_and_keep_versions(&mut editor);
    let colour = editor.chain().clone();

    editor.ctrl(Key::A);
    editor.press(Modifiers::COMMAND | Modifiers::SHIFT, Key::V);
    editor.event(Event::Paste(colour.to_toml()));
    editor.settle();
    let saved = |name: &str| Edits::load(&sandbox.path(format!("{name}.halation.toml"))).unwrap_or_default();
    editor.ctrl(Key::Z);
    assert!(saved("b.png").is_empty());
    editor.ctrl(Key::Y);
    assert_eq!(saved("b.png").chain, colour.with_geometry_of(&Chain::default()));

    let mut editor = editor.restart("a.png");
    assert!(*editor.chain() == colour && editor.shows("Version mono"));
    editor.ctrl(Key::E);
    editor.choose("Format", "TIFF");
    editor.choose("Depth", "16-bit");
    editor.click("Export");
    let exported = read(sandbox.path("exported/a-edited.tif"));
    let Size { width, height } = exported.size();
    assert!(exported.sample() == Sample::U16 && (5 * width).abs_diff(4 * height) <= 2);
    assert!(
        exported.value(1, width / 2, 5) < 0.8 * exported.value(1, width / 2, height / 2 - 15),
        "the sky is darker at the top"
    );
    assert_eq!(paths.map(|path| std::fs::read(path).unwrap()), originals);
}

fn give_a_look(editor: &mut Editor) {
    let ground = |editor: &Editor| editor.color_at(vec2(0.0, 100.0));
    editor.add_filter("exposure");
    editor.fill("EV value", "0,3");
    editor.key(Key::W);
    drag_between(editor, [0.0, 100.0], [0.0, 100.0]);
    editor.key(Key::Enter);
    let [red, green, blue] = ground(editor);
    assert!(red == green && green == blue && green > WARM_GREY[1]);

    editor.add_filter("curves");
    editor.add_filter("lut3d");
    let cube = editor.sandbox.path("look.cube");
    std::fs::write(&cube, LOOK).unwrap();
    editor.click("Choose File");
    editor.enter(cube);
    editor.click("Blend and mask 3D LUT");
    editor.fill("Opacity value", "60");
    assert!((f64::from(ground(editor)[2]) - 0.88 * f64::from(blue)).abs() <= 1.0);
    editor.add_filter("unsharp");
}

fn frame_and_darken_the_sky(editor: &mut Editor) {
    editor.key(Key::R);
    drag_between(editor, [-200.0, -4.0], [200.0, 4.0]);
    editor.key(Key::C);
    editor.click("4:5");
    editor.key(Key::Enter);
    editor.add_filter("exposure");
    editor.fill("EV value", "-1.5");
    editor.click("Blend and mask Exposure");
    editor.click("Add a linear gradient");
    drag_between(editor, [40.0, -170.0], [40.0, -20.0]);
    editor.key(Key::Enter);
    let ids = ["white_balance", "exposure", "curves", "lut3d", "unsharp", "straighten", "crop", "exposure"];
    assert_eq!(editor.filter_ids(), ids);
}

fn compare_and_keep_versions(editor: &mut Editor) {
    editor.key(Key::S);
    assert_eq!(editor.color_at(vec2(-60.0, -150.0)), SKY);
    assert!(editor.color_at(vec2(60.0, -150.0))[1] < SKY[1]);
    editor.key(Key::S);

    editor.key(Key::V);
    editor.enter("colour");
    let colour = editor.color();
    editor.add_filter("black_and_white");
    editor.key(Key::V);
    editor.enter("mono");
    assert_ne!(editor.color(), colour);
    editor.click("Version colour");
    assert_eq!(editor.color(), colour);
}
