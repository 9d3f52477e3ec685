//! Finds the segments of a JPEG file's header.

use std::ops::Range;

pub const START_OF_FRAME: u8 = 0xc0;
pub const FIRST_RESTART: u8 = 0xd0;
pub const START_OF_SCAN: u8 = 0xda;
pub const RESTART_INTERVAL: u8 = 0xdd;
pub const END_OF_IMAGE: [u8; 2] = [0xff, 0xd9];

/// From the segment's marker to its end.
pub fn find_segment(jpeg: &[u8], wanted: u8) -> Option<Range<usize>> {
    let mut start = 2;
    loop {
        let &[0xff, marker @ 1..=0xfe, high, low] = jpeg.get(start..)?.first_chunk()? else {
            // Padding may lie between segments.
            start += 1;
            continue;
        };
        let end = start + 2 + usize::from(u16::from_be_bytes([high, low]));
        if marker == wanted {
            return Some(start..end);
        }
        start = end;
    }
}

/// Whether the end marker follows the first scan. A thumbnail's comes before it.
pub fn has_end(jpeg: &[u8]) -> bool {
    let scans = find_segment(jpeg, START_OF_SCAN).and_then(|scan| jpeg.get(scan.end..));
    scans.is_some_and(|scans| scans.windows(2).rev().any(|pair| pair == END_OF_IMAGE))
}
