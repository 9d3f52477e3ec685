//! Seeded random use. With `HALATION_TEST_MINUTES` it lasts that long and checks for growth in memory, so run it
//! alone. `HALATION_TEST_SEED` varies it, and `HALATION_TEST_DEVICE=cuda` puts it on the GPU.

use std::time::Instant;

use eframe::egui::{Key, Modifiers, Pos2, accessibility, pos2, vec2};
use egui_kittest::kittest::{Queryable, by};
use halation::chain::Chain;
use halation::engine::DeviceChoice;
use halation::filters::{self, Group};

use crate::editor::{Editor, SCREEN, Sandbox};
use crate::growth::Growth;
use crate::x11::setting;

crate::trials![random_moves_break_nothing_and_leave_every_edit_saved];

const NAMES: [&str; 2] = ["a.png", "b.png"];

fn random_moves_break_nothing_and_leave_every_edit_saved() {
    let sandbox = Sandbox::new();
    let paths = NAMES.map(|name| sandbox.image(name, [48, 32], |x, y| [5 * x as u8, 7 * y as u8, 90]));
    let device =
        if setting("DEVICE").is_some_and(|name| name == "cuda") { DeviceChoice::Cuda } else { DeviceChoice::Cpu };
    let mut editor = Editor::open_with(device, SCREEN, &sandbox, &paths);
    let mut random = fastrand::Rng::with_seed(setting("SEED").map_or(1, |seed| seed.parse().unwrap()));
    let (started, minutes) = (Instant::now(), setting("MINUTES").map(|minutes| minutes.parse::<f32>().unwrap()));
    let mut growth = Growth::of(std::process::id());
    for _ in
        (0..).take_while(|&moves| minutes.map_or(moves < 300, |most| started.elapsed().as_secs_f32() < 60.0 * most))
    {
        minutes.inspect(|_| growth.note(halation::cuda::memory_held()));
        make_a_move(&mut editor, &mut random);
        // Dialogs lead to files, which have tests of their own.
        while editor.shows("Cancel") {
            editor.key(Key::Escape);
        }
        let is_saved = |name| {
            let saved = Chain::load(&sandbox.path(format!("{name}.halation.toml"))).unwrap_or_default();
            saved == *editor.chain()
        };
        assert!(NAMES.into_iter().any(is_saved), "{:?}", editor.chain());
    }
    minutes.inspect(|_| growth.check("moves"));
}

fn make_a_move(editor: &mut Editor, random: &mut fastrand::Rng) {
    // The menus are left out, since they reach the clipboard and the home folder.
    let on_screen = |spot: &Pos2| spot.y > 45.0 && spot.y < SCREEN.y;
    let controls = editor.query_all(by().predicate(|node| accessibility::is_input(node.role())));
    let spots = controls.map(|node| node.rect().lerp_inside(vec2(random.f32(), 0.5))).filter(on_screen);
    let spots: Vec<_> = spots.collect();
    let anywhere = pos2(random.f32() * SCREEN.x, 45.0 + random.f32() * (SCREEN.y - 45.0));
    let spot = random.choice(spots).filter(|_| random.u8(..4) > 0).unwrap_or(anywhere);
    match random.u8(..12) {
        0 if editor.chain().steps.len() < 5 => {
            editor.key(Key::Escape);
            editor.key(Key::Escape);
            // A few geometry steps at their limits make gigapixels.
            let modest: Vec<_> = filters::ALL.iter().filter(|filter| filter.group != Group::Geometry).collect();
            editor.add_filter(random.choice(modest).unwrap().id);
        }
        0 | 1 => editor.press(Modifiers::COMMAND, random.choice([Key::Z, Key::Z, Key::Y]).unwrap()),
        2 => {
            let keys = [
                Key::S,
                Key::Y,
                Key::F,
                Key::Num1,
                Key::Plus,
                Key::ArrowLeft,
                Key::ArrowRight,
                Key::Escape,
                Key::C,
                Key::R,
                Key::W,
                Key::O,
                Key::J,
            ];
            editor.key(random.choice(keys).unwrap());
        }
        3 => editor.enter(random.choice(["0", "-1", "0,5", "3", "1e99", "nan", "写真"]).unwrap()),
        4 => editor.double_click(spot),
        5..8 => editor.drag(spot, spot + vec2(random.f32() - 0.5, random.f32() - 0.5) * 200.0),
        _ => editor.drag(spot, spot),
    }
}
