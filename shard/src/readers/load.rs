//! Measures each region's load, by which shards share the world out.

use std::{mem, time::Duration};

use pampa_store::Report;

use crate::{context::Context, journal::Entry};

const INTERVAL: Duration = Duration::from_secs(1);
/// The weight of the last second in a region's load.
const SMOOTHING: f32 = 0.4;

#[derive(Debug, Default)]
pub(crate) struct Load {
    /// By region id: commands and turns since `measured`.
    work: Vec<u32>,
    loads: Vec<f32>,
    measured: Duration,
}

impl Load {
    pub fn read(&mut self, cx: &Context, entry: &Entry) {
        match *entry {
            Entry::Answered { region, .. } | Entry::TurnTaken(region) => {
                self.work[region.0 as usize] += 1
            }
            // A region's load goes with it.
            Entry::RegionAdded(region) => {
                self.make_room(cx);
                self.loads[region.0 as usize] = cx.cluster.load(region) as f32;
                self.work[region.0 as usize] = 0;
            }
            _ => {}
        }
    }

    fn make_room(&mut self, cx: &Context) {
        self.work.resize(cx.state.world().regions.len(), 0);
        self.loads.resize(self.work.len(), 0.0);
    }

    /// A new report, if the last is a second old.
    pub fn measure(&mut self, cx: &Context) -> Option<Report> {
        let seconds = Some(cx.now() - self.measured).filter(|&it| it >= INTERVAL)?.as_secs_f32();
        self.measured = cx.now();
        let mut report =
            Report { resyncs: cx.state.replica().stats().resyncs, ..Report::default() };
        for entity in cx.state.characters() {
            report.players += 1;
            *report.players_in.entry(entity.region()).or_default() += 1;
        }
        self.make_room(cx);
        for region in cx.state.regions().block() {
            let work = mem::take(&mut self.work[region.0 as usize]) as f32 / seconds;
            let players = report.players_in.get(&region).copied().unwrap_or(0) as f32;
            let load = &mut self.loads[region.0 as usize];
            *load += SMOOTHING * (work + players - *load);
            if *load >= 0.5 {
                report.load.insert(region, load.round() as u32);
            }
        }
        Some(report)
    }
}
