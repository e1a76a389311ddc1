//! The plots, as SVG. A bar or a point is a median, and its whisker the range of the runs.

use std::{fs, path::Path};

use anyhow::Result;
use plotters::{
    coord::Shift,
    prelude::*,
    style::text_anchor::{HPos, Pos, VPos},
};

use super::{
    Results,
    summary::{Summary, UNCOUNTED, grouped},
};
use crate::{
    row::{Contender, Row},
    run::{LATENCY_LIMIT_MS, Metric, Role, Run},
};

type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;

const WIDTH: u32 = 880;
const BAR_HEIGHT: u32 = 24;
/// What a panel of bars needs for its title and axis.
const PANEL_HEIGHT: u32 = 70;
const HEAD_HEIGHT: u32 = 76;
const FONT: &str = "sans-serif";
const GRID: RGBColor = RGBColor(225, 225, 225);

/// Leaves out a plot that has nothing to show.
pub fn draw(results: &Results, folder: &Path) -> Result<()> {
    fs::create_dir_all(folder)?;
    by_role(results, &folder.join("bench-cpu.svg"))?;
    against_peers(results, &folder.join("bench-peers.svg"))?;
    against_players(results, &folder.join("bench-players.svg"))
}

fn by_role(results: &Results, path: &Path) -> Result<()> {
    let rows = results.rows();
    let height = PANEL_HEIGHT + BAR_HEIGHT * rows.len() as u32;
    let page = page(path, "CPU by role", height, true)?;
    bars(&page, "Cores, without the bots", results, &rows, Run::total_cores)?;
    Ok(page.present()?)
}

fn against_peers(results: &Results, path: &Path) -> Result<()> {
    let peers = results.peer_rows();
    if peers.is_empty() {
        return Ok(());
    }
    let height = (PANEL_HEIGHT + 2 * BAR_HEIGHT) * peers.len() as u32;
    let page = page(path, "CPU for each delivered update", height, true)?;
    for (panel, peer) in page.split_evenly((peers.len(), 1)).iter().zip(peers) {
        let title = format!("Pampa and {}, in microseconds", peer.contender.title());
        bars(panel, &title, results, &[peer.by(Contender::Pampa), peer], Run::micros_per_move)?;
    }
    Ok(page.present()?)
}

fn against_players(results: &Results, path: &Path) -> Result<()> {
    if results.spread_rows().len() < 2 {
        return Ok(());
    }
    let page = page(path, "Pampa as spread players are added", 340, false)?;
    let (left, right) = page.split_horizontally(WIDTH / 2);
    curve(&left, "Step to observer, p99 in ms", results, Run::p99, Some(LATENCY_LIMIT_MS))?;
    curve(&right, "Cores, without the bots", results, Run::total_cores, None)?;
    Ok(page.present()?)
}

/// Draws the head of a plot, and returns the `height` under it.
fn page<'a>(path: &'a Path, title: &str, height: u32, has_roles: bool) -> Result<Area<'a>> {
    let page = SVGBackend::new(path, (WIDTH, HEAD_HEIGHT + height)).into_drawing_area();
    page.fill(&WHITE)?;
    page.draw(&Text::new(title, (16, 20), text(24, HPos::Left)))?;
    let note = format!("Median and range of the runs. {UNCOUNTED}: no run counted");
    page.draw(&Text::new(note, (WIDTH as i32 - 16, 20), text(15, HPos::Right)))?;
    for (role, x) in Role::ALL.into_iter().zip((16..).step_by(130)).filter(|_| has_roles) {
        let name = if role == Role::Server { "the floor or bevy_replicon" } else { role.name() };
        page.draw(&Rectangle::new([(x, 47), (x + 14, 61)], colour(role).filled()))?;
        page.draw(&Text::new(name, (x + 20, 54), text(16, HPos::Left)))?;
    }
    Ok(page.split_vertically(HEAD_HEIGHT).1)
}

/// A bar for each row, divided as its CPU is among the roles.
fn bars(area: &Area, title: &str, results: &Results, rows: &[Row], of: Metric) -> Result<()> {
    let summaries: Vec<_> = rows.iter().map(|&row| results.summary(row, of)).collect();
    let mut chart = ChartBuilder::on(area)
        .caption(title, (FONT, 17))
        .margin(8)
        .x_label_area_size(26)
        .y_label_area_size(180)
        .build_cartesian_2d(0.0..1.12 * top(summaries.iter().flatten()), 0.0..rows.len() as f64)?;
    let mut mesh = chart.configure_mesh();
    mesh.disable_y_mesh().y_labels(0).max_light_lines(0).bold_line_style(GRID);
    mesh.label_style((FONT, 15)).x_label_formatter(&tick).draw()?;

    let (plot, (left, above)) = (chart.plotting_area(), area.get_base_pixel());
    for (index, (&row, summary)) in rows.iter().zip(summaries).enumerate() {
        let y = (rows.len() - index) as f64 - 0.5;
        let label = |words: String, x, gap: i32, side| {
            let (x, y) = chart.backend_coord(&(x, y));
            area.draw(&Text::new(words, (x - left + gap, y - above), text(16, side)))
        };
        label(row.to_string(), 0.0, -8, HPos::Right)?;
        let Some(summary) = summary else { continue };
        let cores = Role::ALL.map(|role| results.summary(row, |run| run.cores_of(role)));
        let cores = cores.map(|it| it.map_or(0.0, |it| it.median));
        let (scale, mut x) = (summary.median / cores.iter().sum::<f64>(), 0.0);
        for (role, cores) in Role::ALL.into_iter().zip(cores).filter(|&(_, cores)| cores > 0.0) {
            let fill = colour(role).mix(if summary.counts { 1.0 } else { 0.4 }).filled();
            plot.draw(&Rectangle::new([(x, y + 0.36), (x + scale * cores, y - 0.36)], fill))?;
            x += scale * cores;
        }
        let whisker = whisker(summary, y, 0.16).map(|(across, along)| (along, across));
        plot.draw(&PathElement::new(whisker, BLACK))?;
        label(summary.brief(), summary.most, 6, HPos::Left)?;
    }
    Ok(())
}

/// One figure against the number of spread players.
fn curve(
    area: &Area,
    title: &str,
    results: &Results,
    of: Metric,
    limit: Option<f64>,
) -> Result<()> {
    let point = |row: Row| Some((f64::from(row.players), results.summary(row, of)?));
    let points: Vec<_> = results.spread_rows().into_iter().filter_map(point).collect();
    let right = 1.15 * points.last().map_or(1.0, |&(players, _)| players);
    let top = 1.1 * top(points.iter().map(|(_, summary)| summary)).max(limit.unwrap_or(0.0));
    let mut chart = ChartBuilder::on(area)
        .caption(title, (FONT, 17))
        .margin(12)
        .x_label_area_size(44)
        .y_label_area_size(48)
        .build_cartesian_2d(0.0..right, 0.0..top)?;
    let players = |&players: &f64| grouped(players as i64);
    let mut mesh = chart.configure_mesh();
    mesh.max_light_lines(0).bold_line_style(GRID).label_style((FONT, 15));
    mesh.y_labels(7).y_label_formatter(&tick);
    mesh.x_labels(7).x_label_formatter(&players).x_desc("Players").draw()?;

    let (plot, ink) = (chart.plotting_area(), colour(Role::Gateway));
    if let Some(limit) = limit {
        plot.draw(&PathElement::new([(0.0, limit), (right, limit)], colour(Role::Postgres)))?;
        let words = format!("the limit, {limit} ms");
        plot.draw(&Text::new(words, (0.02 * right, limit + 0.03 * top), text(15, HPos::Left)))?;
    }
    let medians: Vec<_> = points.iter().map(|&(x, summary)| (x, summary.median)).collect();
    plot.draw(&PathElement::new(medians, ink.stroke_width(2)))?;
    for (x, summary) in points {
        plot.draw(&PathElement::new(whisker(summary, x, 0.01 * right), BLACK))?;
        let dot = Circle::new((0, 0), 4, ShapeStyle { filled: summary.counts, ..ink.into() });
        let label = Text::new(summary.brief(), (8, 10), text(15, HPos::Left));
        plot.draw(&(EmptyElement::at((x, summary.median)) + dot + label))?;
    }
    Ok(())
}

/// The path of an upright whisker at `x`, whose caps reach `cap` to each side.
fn whisker(Summary { least, most, .. }: Summary, x: f64, cap: f64) -> [(f64, f64); 6] {
    [(x - cap, least), (x + cap, least), (x, least), (x, most), (x - cap, most), (x + cap, most)]
}

/// Above 0, as an axis must have a length.
fn top<'a>(summaries: impl Iterator<Item = &'a Summary>) -> f64 {
    summaries.map(|summary| summary.most).fold(0.001, f64::max)
}

/// With no more decimals than it has.
fn tick(value: &f64) -> String {
    ((value * 1e4).round() / 1e4).to_string()
}

fn text(size: u32, side: HPos) -> TextStyle<'static> {
    TextStyle::from((FONT, size)).pos(Pos::new(side, VPos::Center))
}

/// Okabe and Ito's colours, which colour-blind readers can tell apart.
fn colour(role: Role) -> RGBColor {
    match role {
        Role::Gateway => RGBColor(0, 114, 178),
        Role::Shards => RGBColor(0, 158, 115),
        Role::Nats => RGBColor(230, 159, 0),
        Role::Postgres => RGBColor(213, 94, 0),
        Role::Server => RGBColor(204, 121, 167),
    }
}
