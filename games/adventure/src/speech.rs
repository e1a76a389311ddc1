//! Speech and whispers, and the limits on all that players write.

use pampa_rules::{EntityId, Refusal};

use crate::{
    Ctx, Done, Effect, Event, account, handlers, is_hidden, is_staff, now, rate::Rate, require,
    scripts,
};

const MOST_CHARACTERS: usize = 200;
const MESSAGES: Rate = Rate { every_ms: 500, burst: 5 };

pub fn say(ctx: &mut Ctx, text: &str) -> Done {
    let text = utter(ctx, text)?;
    ctx.emit(Event::Said { text: text.clone() });
    scripts(ctx).try_run(ctx, &handlers::SAY, (), |_| Ok((text,))).map(drop)
}

pub fn whisper(ctx: &mut Ctx, name: &str, text: &str) -> Done {
    let (to, text) = (clean(name)?, utter(ctx, text)?);
    // Any answer from a hidden player's own hook would come later than one about an absent player.
    let is_answered = ctx.online(&to).is_none();
    if is_answered {
        ctx.tell(Event::Absent { name: to.clone() });
    }
    let (from, by_staff) = (ctx.name().into(), is_staff(ctx));
    ctx.send_to_name(&to.clone(), Effect::Whisper { from, to, text, by_staff, is_answered });
    Ok(())
}

/// `to` is this character's name as it was typed. A sender who `is_answered` has been told that it is absent.
pub fn answer(
    ctx: &mut Ctx,
    sender: EntityId,
    to: String,
    text: String,
    by_staff: bool,
    is_answered: bool,
) {
    let answer = match is_hidden(ctx) && !by_staff {
        true if is_answered => return,
        true => Event::Absent { name: to },
        // The roster can lag, and this then corrects the first answer.
        false => Event::Whispered { name: ctx.name().into(), text },
    };
    ctx.send(sender, Effect::Notice(answer));
}

/// Silences all of the account's characters until then.
pub fn mute(ctx: &mut Ctx, until: u64) {
    ctx.private_mut().muted_until = 0;
    match until > now(ctx) {
        true => ctx.set_record(&mute_record(ctx), &until),
        false => ctx.delete_record(&mute_record(ctx)),
    }
}

/// Widens a mute that an earlier version kept for this character alone.
pub fn enter(ctx: &mut Ctx) {
    if ctx.private().muted_until > now(ctx) {
        let accounts = ctx.record(&mute_record(ctx)).unwrap_or(0);
        mute(ctx, ctx.private().muted_until.max(accounts));
    }
}

fn mute_record(ctx: &Ctx) -> String {
    format!("muted/{}", account(ctx))
}

/// `text` as it may be passed on, if the character may speak now.
pub fn utter(ctx: &mut Ctx, text: &str) -> Result<String, Refusal> {
    let text = clean(text)?;
    require(!text.is_empty(), "empty")?;
    count_message(ctx)?;
    Ok(text)
}

/// For all that puts a line on another player's screen, invitations too.
pub fn count_message(ctx: &mut Ctx) -> Done {
    let now = now(ctx);
    let muted_until = ctx.record(&mute_record(ctx)).unwrap_or(ctx.private().muted_until);
    require(now >= muted_until, "muted")?;
    require(MESSAGES.spend(&mut ctx.private_mut().speaking_until, now), "too_fast")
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
