//! What a frame carries besides the result: tints, scopes, a probe, extents and another "before".

use fastrand::Rng;
use halation::chain::Chain;
use halation::engine::{Probe, Reference, Scope};
use halation::pixels::{Sample, Size};
use libtest_mimic::Trial;

use crate::preview::{Window, on_screen, placed};
use crate::support::{Grid, Lab, chain, textured};

pub fn trials() -> Vec<Trial> {
    on_each_device![
        the_mask_overlay_follows_later_geometry,
        one_clipped_pixel_shows_in_a_fitted_view,
        scopes_count_every_pixel,
        a_probe_averages_the_input_of_its_step,
        before_can_be_another_chain,
    ]
}

fn the_mask_overlay_follows_later_geometry(lab: &Lab) {
    let image = Grid::from_fn(40, 20, 1, |_, _, _| 0.0).image(Sample::U8);
    let steps = chain("exposure:mask=linear 50 0 50.1 0 | crop:left=25 | transpose");
    let mut window = Window::new(lab, lab.options, &image, Size::new(20, 30));
    let plain = window.exact(&steps);
    window.request.aids.mask = Some(0);
    let tinted = window.exact(&steps);
    let screen = on_screen(&tinted.after, tinted.viewport);
    assert!((0..30).all(|y| (screen.at(0, 5, y) > 0.5) == (y < 10)));
    assert_eq!(tinted.histogram, plain.histogram);
    let extents: Vec<_> =
        tinted.extents.iter().map(|extent| (extent.size.width, extent.from_source.apply([12.0, 5.0]))).collect();
    assert_eq!(extents, [(40, [12.0, 5.0]), (40, [12.0, 5.0]), (30, [2.0, 5.0]), (20, [5.0, 2.0])]);
}

fn one_clipped_pixel_shows_in_a_fitted_view(lab: &Lab) {
    let image = Grid::from_fn(400, 200, 3, |channel, x, y| match (x, y, channel) {
        (45, 25, 1) => 1.0,
        (305, 105, _) | (5, 5, 0) => 0.0,
        _ => 0.4,
    });
    let mut window = Window::new(lab, lab.options, &image.image(Sample::U8), Size::new(40, 20));
    window.request.aids.clipping = true;
    let screen = on_screen(&window.exact(&Chain::default()).after, Size::new(40, 20));
    let marked = |channel| {
        (0..800).map(|i| (i % 40, i / 40)).filter(|&(x, y)| screen.at(channel, x, y) == 1.0).collect::<Vec<_>>()
    };
    assert_eq!((marked(0), marked(2)), (vec![(4, 2)], vec![(30, 10)]));
}

fn scopes_count_every_pixel(lab: &Lab) {
    let image = Grid::from_fn(512, 10, 3, |channel, x, _| if x < 128 { [1.0, 1.0, 0.0][channel] } else { 0.0 });
    let mut window = Window::new(lab, lab.options, &image.image(Sample::U8), Size::new(30, 30));
    assert!(window.exact(&chain("invert")).scope.is_none());

    window.request.aids.scope = Some(Scope::Waveform);
    let waveform = window.exact(&chain("invert")).scope.unwrap();
    assert_eq!(waveform.counts.len(), 3 * 256 * 128);
    for (index, column) in waveform.counts.chunks(128).enumerate() {
        let level = if index / 256 < 2 && index % 256 < 64 { 0 } else { 127 };
        assert_eq!((column[level], column.iter().sum()), (20.0, 20.0));
    }

    window.request.aids.scope = Some(Scope::Vectorscope);
    let counts = &window.exact(&chain("invert")).scope.unwrap().counts;
    // Blue has a Cb of 0.5 and a Cr of -0.046.
    assert_eq!([counts[108 * 109 + 49], counts[54 * 109 + 54]], [1280.0, 3840.0]);
}

fn a_probe_averages_the_input_of_its_step(lab: &Lab) {
    let image = textured(&mut Rng::with_seed(61), 40, 30, 3).image(Sample::U8);
    let mut window = Window::new(lab, lab.options, &image, image.size());
    window.request.aids.probe = Some(Probe { step: 2, at: [25.5, 10.5] });
    let probed = window.exact(&chain("crop:left=50 | invert | exposure:ev=2")).probed.unwrap();
    let source = Grid::of(&image);
    for (channel, got) in probed.into_iter().enumerate() {
        let mean = (0..25).map(|i| 1.0 - source.at(channel, 23 + i % 5, 8 + i / 5)).sum::<f64>() / 25.0;
        assert!((got - mean).abs() < 1e-5, "{got} for {mean}");
    }
}

fn before_can_be_another_chain(lab: &Lab) {
    let image = textured(&mut Rng::with_seed(62), 60, 40, 3).image(Sample::U8);
    let mut window = Window::new(lab, lab.options, &image, Size::new(70, 70));
    window.request.with_before = true;
    let expected = lab.apply(&image, "invert | crop:left=30");
    for (other, fails) in [("crop:top=50 | invert", false), ("invert | lut3d:file=moved.cube | median", true)] {
        window.request.reference = Reference::Chain(chain(other));
        let frame = window.exact(&chain("exposure:ev=1 | median | crop:left=30"));
        on_screen(frame.before.as_ref().unwrap(), frame.viewport).assert_close(&placed(&expected, &frame), 1e-6, other);
        assert_eq!(frame.before_failure.is_some_and(|failure| failure.contains("moved.cube")), fails);
    }
}
