//! The worker's frames against exports.

use std::time::Duration;

use fastrand::Rng;
use halation::chain::Chain;
use halation::engine::{EngineOptions, Event, Frame, Pixels, Request, Worker, Zoom};
use halation::pixels::{Image, Sample, Size};
use libtest_mimic::Trial;

use crate::reference;
use crate::registry::{describe, random_chain, random_step};
use crate::support::{Grid, Lab, chain, textured};

pub fn trials() -> Vec<Trial> {
    on_each_device![
        any_region_after_any_edit_is_the_export,
        a_fitted_view_averages_the_export,
        before_follows_geometry,
        transparency_is_premultiplied,
        a_curve_gets_the_histogram_of_its_input,
        a_failing_step_is_named,
        the_newest_request_wins,
        a_slow_chain_gets_a_draft_first,
        a_result_too_large_to_keep_pans_from_a_reduced_copy,
        grain_is_the_same_in_the_preview_a_tile_and_the_export,
        a_panic_costs_one_frame
    ]
}

pub struct Window {
    pub worker: Worker,
    pub request: Request,
}

impl Window {
    pub fn new(lab: &Lab, options: EngineOptions, image: &Image, viewport: Size) -> Self {
        Self { worker: Worker::spawn(options, lab.shelf.clone(), || {}), request: Request::new(image, viewport) }
    }

    pub fn send(&mut self, chain: &Chain) {
        self.request.generation += 1;
        self.request.chain = chain.clone();
        self.worker.send(self.request.clone());
    }

    pub fn event(&self) -> Event {
        let event = self.worker.events().recv_timeout(Duration::from_secs(300)).unwrap();
        match &event {
            Event::Failed { message, .. } => panic!("{message}"),
            Event::Device(device) => assert!(!device.took_over, "{device:?}"),
            Event::Frame(_) | Event::Readings(_) => {}
        }
        event
    }

    /// The next frame for the newest request.
    pub fn next(&self) -> Box<Frame> {
        loop {
            if let Event::Frame(frame) = self.event()
                && frame.generation == self.request.generation
            {
                return frame;
            }
        }
    }

    pub fn exact(&mut self, chain: &Chain) -> Box<Frame> {
        self.send(chain);
        std::iter::repeat_with(|| self.next()).find(|frame| !frame.is_draft).unwrap()
    }
}

pub fn on_screen(pixels: &Pixels, viewport: Size) -> Grid {
    let Pixels::Host(bytes) = pixels else { panic!("the host route was asked for") };
    Grid::of(&Image::from_interleaved(viewport, 4, bytes).unwrap())
}

/// An opaque image laid pixel for pixel where the frame places it.
pub fn placed(image: &Grid, frame: &Frame) -> Grid {
    Grid::from_fn(frame.viewport.width, frame.viewport.height, 4, |channel, x, y| {
        let [x, y] = [x as f64 - frame.placement.origin[0], y as f64 - frame.placement.origin[1]];
        match (0.0..image.width as f64).contains(&x) && (0.0..image.height as f64).contains(&y) {
            true if channel == 3 => 1.0,
            true => image.at(channel % image.channels, x as usize, y as usize),
            false => 0.0,
        }
    })
}

/// Covers both "cached equals fresh" and, where memory is too short to keep a result, "region equals crop".
fn any_region_after_any_edit_is_the_export(lab: &Lab) {
    let mut random = Rng::with_seed(31);
    for (case, memory_limit) in [None, Some(40_000)].into_iter().cycle().take(8).enumerate() {
        let image = textured(&mut random, 170, 110, [3, 3, 1][case % 3]).image(Sample::U8);
        let mut window = Window::new(lab, EngineOptions { memory_limit, ..lab.options }, &image, Size::new(75, 50));
        let mut chain = random_chain(&mut random, &image, lab);
        for _ in 0..8 {
            let (mut edited, index) = (chain.clone(), random.usize(..chain.steps.len()));
            let filter = chain.steps[index].settings.filter();
            match random.u8(..3) {
                0 => edited.steps[index].enabled ^= true,
                1 => edited.steps.swap(index, 0),
                _ => edited.steps[index] = random_step(&mut random, filter, &image, lab, true),
            }
            let Some(export) = lab
                .render(&image, &edited, None)
                .ok()
                .filter(|export| export.size().area() < 200_000 && export.alpha.is_none())
            else {
                continue;
            };
            let export = Grid::of(&export);
            window.request.view.zoom =
                Zoom::At { scale: 1.0, centre: [export.width, export.height].map(|side| random.f64() * side as f64) };
            let frame = window.exact(&edited);
            on_screen(&frame.after, frame.viewport).assert_close(&placed(&export, &frame), 0.0, describe(&edited));

            let mut counts = vec![[0; 256]; export.channels];
            export.values.iter().enumerate().for_each(|(index, v)| {
                counts[index / (export.width * export.height)][(v * 255.0).round() as usize] += 1
            });
            assert_eq!(frame.histogram.unwrap().channels, counts, "{}", describe(&edited));
            chain = edited;
        }
    }
}

fn a_fitted_view_averages_the_export(lab: &Lab) {
    let (image, steps) = (textured(&mut Rng::with_seed(32), 700, 350, 3).image(Sample::U16), chain("median | unsharp"));
    let frame = Window::new(lab, lab.options, &image, Size::new(200, 120)).exact(&steps);
    let expected = reference::resize(&Grid::of(&lab.render(&image, &steps, None).unwrap()), 200, 100, "area", true);
    on_screen(&frame.after, frame.viewport).assert_close(&placed(&expected, &frame), 0.501 / 255.0, "the fitted view");
    assert!(frame.step_ms.iter().all(Option::is_some));
}

fn before_follows_geometry(lab: &Lab) {
    let image = textured(&mut Rng::with_seed(33), 60, 40, 3).image(Sample::U8);
    let mut window = Window::new(lab, lab.options, &image, Size::new(90, 90));
    window.request.with_before = true;
    let frame = window.exact(&chain("invert | transpose | box:radius=2,border=valid | pad:left=5"));
    let expected = lab.apply(&image, "transpose | convolve:row=0 0 1 0 0,column=0 0 1 0 0,border=valid | pad:left=5");
    on_screen(frame.before.as_ref().unwrap(), frame.viewport).assert_close(&placed(&expected, &frame), 1e-6, "before");
}

fn transparency_is_premultiplied(lab: &Lab) {
    let image = Grid::from_fn(2, 1, 4, |channel, x, _| [[1.0, 0.0, 0.4, 1.0], [0.0, 1.0, 0.0, 0.0]][x][channel])
        .image(Sample::U8);
    let frame = Window::new(lab, lab.options, &image, Size::new(1, 1)).exact(&Chain::default());
    on_screen(&frame.after, frame.viewport).assert_close(
        &Grid::from_fn(1, 1, 4, |channel, _, _| [0.5, 0.0, 0.2, 0.5][channel]),
        0.501 / 255.0,
        "half covered",
    );
}

fn a_curve_gets_the_histogram_of_its_input(lab: &Lab) {
    let image = Grid::from_fn(30, 20, 1, |_, _, _| 0.2).image(Sample::U8);
    let frame =
        Window::new(lab, lab.options, &image, image.size()).exact(&chain("invert | curves:rgb=0 0 1 0.5 | invert"));
    let fullest: Vec<_> = frame
        .input_histograms
        .iter()
        .map(|counts| counts.as_ref()?.channels[0].iter().position(|&count| count == 600))
        .collect();
    assert_eq!(fullest, [None, Some(204), None]);
}

fn a_failing_step_is_named(lab: &Lab) {
    let image = textured(&mut Rng::with_seed(34), 30, 20, 3).image(Sample::U8);
    let frame = Window::new(lab, lab.options, &image, Size::new(30, 20))
        .exact(&chain("invert | lut3d:file=moved.cube | median"));
    assert!(frame.failure.as_ref().is_some_and(|failure| failure.step == 1 && failure.message.contains("moved.cube")));
    on_screen(&frame.after, frame.viewport).assert_close(
        &placed(&lab.apply(&image, "invert"), &frame),
        1e-6,
        "up to the failure",
    );
}

fn the_newest_request_wins(lab: &Lab) {
    let image = textured(&mut Rng::with_seed(35), 400, 300, 3).image(Sample::U8);
    let mut window = Window::new(lab, lab.options, &image, image.size());
    (1..200).for_each(|step| window.send(&chain(&format!("median:radius={} | exposure", 5 + step % 7))));
    let frame = window.exact(&chain("invert"));
    on_screen(&frame.after, frame.viewport).assert_close(
        &placed(&lab.apply(&image, "invert"), &frame),
        1e-6,
        "the last request",
    );
}

fn a_slow_chain_gets_a_draft_first(lab: &Lab) {
    let image = Grid::from_fn(2400, 1600, 3, |channel, x, y| {
        0.5 + 0.4 * (x as f64 / 90.0 + y as f64 / 70.0 + channel as f64).sin()
    })
    .image(Sample::U8);
    let mut window = Window::new(lab, EngineOptions { live_ms: Some(0.0), ..lab.options }, &image, Size::new(300, 200));
    window.exact(&chain("invert"));
    window.send(&chain(
        "gaussian:sigma=60 | pad:left=300,mode=mirror | emphasize:width=201,height=201 | rescale:auto=true | invert:mask=radial 30 40,mask_feather=2",
    ));
    let (draft, exact) = (window.next(), window.next());
    assert!(draft.is_draft && !exact.is_draft && draft.size == exact.size && draft.histogram.is_some());
    on_screen(&draft.after, draft.viewport).assert_close(
        &on_screen(&exact.after, exact.viewport),
        0.03,
        "lengths are scaled in a draft",
    );
}

fn a_result_too_large_to_keep_pans_from_a_reduced_copy(lab: &Lab) {
    let wave =
        |channel: usize, x: usize, y: usize| 0.5 + 0.4 * (x as f64 / 90.0 + y as f64 / 70.0 + channel as f64).sin();
    let (image, steps, viewport) =
        (Grid::from_fn(960, 640, 3, wave).image(Sample::U8), chain("median | invert"), Size::new(60, 40));
    let mut roomy = Window::new(lab, lab.options, &image, viewport);
    let tight = EngineOptions { memory_limit: Some(3_000_000), live_ms: Some(0.0), ..lab.options };
    let mut tight = Window::new(lab, tight, &image, viewport);
    tight.request.aids.clipping = true;
    let histogram = tight.exact(&steps).histogram.unwrap();
    for (scale, centre, is_at_hand) in
        [(0.1, 400.0, true), (1.0, 300.0, false), (0.5, 350.0, false), (0.08, 500.0, true)]
    {
        for window in [&mut roomy, &mut tight] {
            window.request.view.zoom = Zoom::At { scale, centre: [centre, 320.0] };
        }
        tight.send(&steps);
        let first = tight.next();
        assert_eq!(first.is_draft, !is_at_hand, "at {scale}");
        let frame = if first.is_draft { tight.next() } else { first };
        assert!(std::sync::Arc::ptr_eq(frame.histogram.as_ref().unwrap(), &histogram), "it was counted again");
        let expected = on_screen(&roomy.exact(&steps).after, viewport);
        on_screen(&frame.after, viewport).assert_close(&expected, if is_at_hand { 2.01 } else { 1.01 } / 255.0, scale);
    }
}

fn grain_is_the_same_in_the_preview_a_tile_and_the_export(lab: &Lab) {
    let (image, steps) = (Grid::from_fn(300, 200, 3, |_, _, _| 0.5).image(Sample::U8), chain("grain:amount=0.1"));
    let export = Grid::of(&lab.render(&image, &steps, None).unwrap());
    assert!(export.values.iter().any(|value| (value - 0.5).abs() > 0.1));
    let tight = EngineOptions { memory_limit: Some(40_000), ..lab.options };
    Grid::of(&lab.with(tight).render(&image, &steps, None).unwrap()).assert_close(&export, 0.0, "in tiles");
    for options in [lab.options, tight] {
        let mut window = Window::new(lab, options, &image, Size::new(75, 50));
        window.request.view.zoom = Zoom::At { scale: 1.0, centre: [211.0, 93.0] };
        let frame = window.exact(&steps);
        on_screen(&frame.after, frame.viewport).assert_close(&placed(&export, &frame), 0.0, "in the preview");
    }
}

fn a_panic_costs_one_frame(lab: &Lab) {
    struct Panics;
    impl halation::filters::Files for Panics {
        fn image(&self, _: &std::path::Path) -> anyhow::Result<Image> {
            panic!("on purpose")
        }

        fn lut(&self, _: &std::path::Path) -> anyhow::Result<std::sync::Arc<halation::pixels::Lut>> {
            panic!("on purpose")
        }
    }
    let image = Grid::from_fn(8, 8, 3, |_, _, _| 0.0).image(Sample::U8);
    let worker = Worker::spawn(lab.options, std::sync::Arc::new(Panics), || {});
    let mut window = Window { worker, request: Request::new(&image, image.size()) };
    window.send(&chain("lut3d:file=any"));
    let failure = window.worker.events().iter().find(|event| !matches!(event, Event::Device(_)));
    assert!(matches!(failure, Some(Event::Failed { message, .. }) if message == "internal error: on purpose"));
    assert_eq!(on_screen(&window.exact(&chain("invert")).after, image.size()).at(0, 4, 4), 1.0);
}
