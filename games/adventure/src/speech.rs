//! Speech and whispers, and the limits on both.

use pampa_rules::{EntityId, Refusal};

use crate::{Ctx, Done, Effect, Event, now, require};

const MOST_CHARACTERS: usize = 200;
const MESSAGE_MS: u64 = 500;
const BURST: u64 = 5;

pub fn say(ctx: &mut Ctx, text: &str) -> Done {
    let text = utter(ctx, text)?;
    ctx.emit(Event::Said { text });
    Ok(())
}

pub fn whisper(ctx: &mut Ctx, name: &str, text: &str) -> Done {
    let (to, text) = (clean(name)?, utter(ctx, text)?);
    ctx.send_to_name(&to.clone(), Effect::Whisper { from: ctx.name().into(), to, text });
    Ok(())
}

pub fn hear(ctx: &mut Ctx, sender: EntityId, name: String, text: String) {
    ctx.tell(Event::Whisper { name, text: text.clone() });
    ctx.send(sender, Effect::Notice(Event::Whispered { name: ctx.name().into(), text }));
}

/// `text` as it may be passed on, if the character may speak now.
pub fn utter(ctx: &mut Ctx, text: &str) -> Result<String, Refusal> {
    let (text, now) = (clean(text)?, now(ctx));
    require(!text.is_empty(), "empty")?;
    require(now >= ctx.private().muted_until, "muted")?;
    let until = ctx.private().speaking_until.max(now) + MESSAGE_MS;
    require(until <= now + BURST * MESSAGE_MS, "too_fast")?;
    ctx.private_mut().speaking_until = until;
    Ok(text)
}

/// One line with single spaces, and nothing that could steer a terminal or reverse the text round it.
pub fn clean(text: &str) -> Result<String, Refusal> {
    let steers = |c: char| matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    let kept: String =
        text.chars().filter(|&c| c.is_whitespace() || !c.is_control() && !steers(c)).collect();
    let line = kept.split_whitespace().collect::<Vec<_>>().join(" ");
    require(line.chars().count() <= MOST_CHARACTERS, "too_long")?;
    Ok(line)
}
