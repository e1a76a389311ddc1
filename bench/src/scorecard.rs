//! A table of what was measured once, each row beside its target.

use crate::{
    answers::Answers,
    report::{section, verdict},
};

#[derive(Default)]
pub struct Scorecard {
    /// The first cell of the rows that are added from now on, if the table has such a column.
    pub label: Option<String>,
    lines: Vec<Vec<String>>,
}

impl Scorecard {
    pub fn add(&mut self, what: &str, target: &str, measured: impl ToString, is_met: bool) {
        let (measured, label) = (measured.to_string(), self.label.as_deref());
        eprintln!("{}", Vec::from_iter(label.into_iter().chain([what, &measured])).join(": "));
        let cells = label.into_iter().chain([what, target, &measured, verdict(is_met)]);
        self.lines.push(cells.map(String::from).collect());
    }

    /// A row whose target is that nothing is refused, and that a percentile is at most `millis`.
    pub fn add_time(&mut self, what: &str, answers: &Answers, percentile: f64, millis: f64) {
        let is_met = answers.refused == 0 && answers.millis(percentile / 100.0) <= millis;
        self.add(what, &format!("p{percentile} {millis} ms"), answers, is_met);
    }

    /// `labels` is the head of the first column, if the rows have labels.
    pub fn print(self, title: &str, labels: Option<&str>) {
        let head = Vec::from_iter(labels.into_iter().chain(["What", "Target", "Measured", ""]));
        println!("{}", section(title, &head, self.lines).unwrap_or_default());
    }
}
