//! Seeded random use. `HALATION_TEST_MOVES` makes it last longer.

use eframe::egui::{Key, Modifiers, Pos2, accessibility, pos2, vec2};
use egui_kittest::kittest::{Queryable, by};
use halation::chain::Chain;
use halation::filters::{self, Group};

use crate::editor::{Editor, SCREEN, Sandbox};
use crate::x11::setting;

crate::trials![random_moves_break_nothing_and_leave_every_edit_saved];

const NAMES: [&str; 2] = ["a.png", "b.png"];

fn random_moves_break_nothing_and_leave_every_edit_saved() {
    let sandbox = Sandbox::new();
    let paths = NAMES.map(|name| sandbox.image(name, [48, 32], |x, y| [5 * x as u8, 7 * y as u8, 90]));
    let mut editor = Editor::open(&sandbox, &paths);
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..setting("MOVES").map_or(300, |moves| moves.parse().unwrap()) {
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
