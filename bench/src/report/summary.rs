//! The median and range of a figure, and how numbers are written.

use std::fmt;

/// Marks a figure that rests on runs that do not count.
pub const UNCOUNTED: &str = "†";

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Summary {
    pub median: f64,
    pub least: f64,
    pub most: f64,
    /// False if no run counted, so that this is of those that did not.
    pub counts: bool,
}

impl Summary {
    /// Of the values that are marked as counting, or if there are none, of the others.
    pub fn of(values: impl IntoIterator<Item = (f64, bool)>) -> Option<Self> {
        let mut values: Vec<_> = values.into_iter().collect();
        let counts = values.iter().any(|&(_, counts)| counts);
        values.retain(|value| value.1 == counts);
        values.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (least, most) = (values.first()?.0, values.last()?.0);
        let median = f64::midpoint(values[(values.len() - 1) / 2].0, values[values.len() / 2].0);
        Some(Self { median, least, most, counts })
    }

    pub fn mark(self) -> &'static str {
        if self.counts { "" } else { UNCOUNTED }
    }

    /// The median alone.
    pub fn brief(self) -> String {
        figure(self.median) + self.mark()
    }
}

impl fmt::Display for Summary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}", self.brief())?;
        if self.least < self.most {
            let between = if self.least < 0.0 { " to " } else { "–" };
            write!(f, " ({}{between}{})", figure(self.least), figure(self.most))?;
        }
        Ok(())
    }
}

/// As many digits as a noisy measurement deserves.
pub fn figure(value: f64) -> String {
    match value.abs() {
        0.0 => "0".into(),
        ..0.2 => format!("{value:.3}"),
        ..2.0 => format!("{value:.2}"),
        ..20.0 => format!("{value:.1}"),
        ..1e6 => grouped(value.round() as i64),
        ..1e9 => figure(value / 1e6) + " million",
        _ => figure(value / 1e9) + " billion",
    }
}

/// With commas between the thousands.
pub fn grouped(number: i64) -> String {
    match number.abs() {
        ..1000 => number.to_string(),
        size => format!("{},{:03}", grouped(number / 1000), size % 1000),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn runs_that_do_not_count_are_used_only_for_want_of_others() {
        let text = |values: &[(f64, bool)]| Summary::of(values.to_vec()).map(|it| it.to_string());
        let mixed = [(90.0, true), (500.0, false), (30.0, true), (40.0, true)];
        assert_eq!(text(&mixed).unwrap(), "40 (30–90)");
        assert_eq!(text(&[(1200.0, false), (900.0, false)]).unwrap(), "1,050† (900–1,200)");
        assert_eq!(text(&[(0.0123, true)]).unwrap(), "0.012");
        assert_eq!(text(&[]), None);
    }
}
