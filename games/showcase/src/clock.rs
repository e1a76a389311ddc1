//! The world's clock: an actor that always exists.

use std::time::Duration;

use crate::game::{Ctx, Effect, Event};

pub const CLOCK: &str = "clock";
const HOUR: Duration = Duration::from_secs(2);

pub fn start(ctx: &mut Ctx) {
    ctx.after(HOUR, Effect::Tick);
}

pub fn tick(ctx: &mut Ctx) {
    ctx.private_mut().ticks += 1;
    ctx.publish("clock", Event::Hour(ctx.private().ticks));
    ctx.after(HOUR, Effect::Tick);
    ctx.save();
}
