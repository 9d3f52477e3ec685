//! Memory over a long use of the real window. `HALATION_TEST_IMAGES` sets how many are opened.

use crate::editor::Sandbox;
use crate::x11::{Display, Window, setting};

crate::trials![real_images_opened_in_turn_take_no_more_memory];

/// What caches with a bound may still gain in the second half of a run.
const SLACK_MB: usize = 24;

/// The megabytes that a process holds over time, on the host and on the GPU.
pub struct Growth {
    process: u32,
    samples: Vec<[usize; 2]>,
}

impl Growth {
    pub fn of(process: u32) -> Self {
        Self { process, samples: Vec::new() }
    }

    pub fn note(&mut self, gpu_bytes: usize) {
        let status = std::fs::read_to_string(format!("/proc/{}/status", self.process)).unwrap();
        let kilobytes = status.lines().find_map(|line| line.strip_prefix("RssAnon:")?.split_whitespace().next());
        self.samples.push([kilobytes.unwrap().parse::<usize>().unwrap() >> 10, gpu_bytes >> 20]);
    }

    /// The median of the last sixth against that of the third.
    pub fn check(&self, what: &str) {
        let grows = [(0, "host"), (1, "GPU")].map(|(place, name)| {
            let median = |part: &[[usize; 2]]| {
                let mut values: Vec<_> = part.iter().map(|sample| sample[place]).collect();
                *values.select_nth_unstable(part.len() / 2).1
            };
            let sixths: Vec<_> = self.samples.chunks_exact(self.samples.len() / 6).map(median).collect();
            println!("{name} MB in each sixth of {} {what}: {sixths:?}", self.samples.len());
            (sixths[5] > sixths[2] + SLACK_MB).then_some(name)
        });
        assert_eq!(grows, [None; 2], "memory grows");
    }
}

fn real_images_opened_in_turn_take_no_more_memory() {
    let (display, sandbox, mut random) = (Display::new(), Sandbox::new(), fastrand::Rng::with_seed(2));
    let count = setting("IMAGES").map_or(43, |count| count.parse().unwrap());
    for number in 0..count {
        // Its width tells each image from its neighbours.
        let size = [900 + 100 * (number % 7), random.u32(600..900)];
        let name = format!("{number:05}.{}", ["bmp", "png"][number as usize % 2]);
        let path = sandbox.image(&name, size, |x, y| [x as u8, y as u8, number as u8]);
        let edits =
            format!("version = 1\n[[step]]\nfilter = 'median'\n[[step]]\nfilter = 'exposure'\nev = {}", random.f32());
        std::fs::write(path.with_added_extension("halation.toml"), edits).unwrap();
    }
    let mut window = Window::open(&display, &sandbox, &sandbox.path(""), 1.0);
    let mut growth = Growth::of(window.process());
    for number in 1..count {
        window.key("Right");
        window.await_frame(|frame| frame["size"][0] == 900 + 100 * (number % 7));
        growth.note(window.frame["gpu_bytes"].as_u64().unwrap() as usize);
    }
    window.quit();
    growth.check("images");
}
