//! Sends a list of rows down one split, without branching on the data.

use super::Rule;

/// Anything that stands for a row.
pub trait Item: Copy + Default {
    fn row(self) -> usize;
}

impl Item for u16 {
    #[inline(always)]
    fn row(self) -> usize {
        self.into()
    }
}

impl Item for u32 {
    #[inline(always)]
    fn row(self) -> usize {
        self as usize
    }
}

/// Moves the items that go left to the front, and returns their number.
/// `spare` is working space of at least the same length.
#[inline(always)]
pub fn partition<T: Item>(items: &mut [T], spare: &mut [T], values: &[f64], rule: Rule) -> usize {
    // One loop for each rule keeps the choice of rule out of the loop.
    match rule {
        Rule::AtMost(limit) => {
            split(items, spare, |row| Rule::AtMost(limit).goes_left(values[row]))
        }
        Rule::NotAbove(limit) => {
            split(items, spare, |row| Rule::NotAbove(limit).goes_left(values[row]))
        }
        Rule::Categories(_) => split(items, spare, |row| rule.goes_left(values[row])),
    }
}

#[inline(always)]
fn split<T: Item>(items: &mut [T], spare: &mut [T], goes_left: impl Fn(usize) -> bool) -> usize {
    if let [only] = items {
        return goes_left(only.row()).into();
    }
    let mut left = 0;
    for index in 0..items.len() {
        let item = items[index];
        items[left] = item;
        spare[index - left] = item;
        left += usize::from(goes_left(item.row()));
    }
    let right = items.len() - left;
    items[left..].copy_from_slice(&spare[..right]);
    left
}
