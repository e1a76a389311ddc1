//! The hooks, each of which passes on to the part of the game that it concerns.

use std::time::Duration;

use pampa_rules::{
    Bounce, Definition, EntityId, Game, Kind, Newcomer, Recovery, Release, Template, Tile, Undone,
    World,
};
use pampa_scripts::{Scripts, nothing};
use serde_json::{Value, json};

use crate::{
    Adventure, Command, Ctx, Done, Effect, Event, Happening, Private, Public, Request, Sheet,
    TradeResult, TradeStep, bank, catalogue::Species, character, combat, creature, doors, formulas,
    handlers, happenings, health, hotbar, items, kit, mail, menu, party, party_actor, require,
    social, speech, spells, staff, state::Rank, talk, templates, trade, ways,
};

impl Game for Adventure {
    type Command = Request;
    type Event = Event;
    type Effect = Effect;
    type Public = Public;
    type Private = Private;

    const INVENTORY_STACKS: u32 = kit::INVENTORY_STACKS;
    const GROUND_LIFETIME: Option<Duration> = Some(Duration::from_secs(10 * 60));
    const LISTS_ONLINE: bool = true;
    const CHARACTERS: u32 = 5;

    fn diagonals(&self) -> bool {
        self.settings.diagonals
    }

    fn actors(&self) -> Vec<String> {
        self.scripts.actors()
    }

    fn with_release(&self, world: &World, release: &Release) -> Result<Option<Self>, String> {
        let scripts = Scripts::load(world, release).map_err(|error| error.0)?;
        Ok(Some(Self::with_scripts(self.settings.clone(), scripts)))
    }

    fn templates(&self) -> Vec<Template> {
        templates::all()
    }

    fn script_types(&self) -> String {
        Scripts::<Self>::types()
    }

    fn report(&self, error: &str) -> Option<(String, Event)> {
        Some((staff::channel(), Event::ScriptError { text: error.into() }))
    }

    fn load(&self, world: &World) -> Result<(), String> {
        self.settings.starting_kit.check(world, self.catalogue(world))
    }

    fn create(&self, _: &World, newcomer: &Newcomer) -> (Public, Private) {
        let hp = if newcomer.kind == Kind::Character { formulas::usual_rank(0).max_hp } else { 0 };
        (Public::whole(hp), Private::default())
    }

    fn first_seen_by(&self, newcomer: &Newcomer, _: &Private) -> Vec<String> {
        Some(newcomer.definition.text("seen_by"))
            .filter(|tag| !tag.is_empty())
            .map(Into::into)
            .into_iter()
            .collect()
    }

    fn stacks(&self, object: &Definition) -> bool {
        object.text("stacks") != "0"
    }

    fn enter(&self, ctx: &mut Ctx) {
        match ctx.kind() {
            Kind::Character => {
                staff::enter(ctx);
                speech::enter(ctx);
                if social::channels(ctx).next().is_some() {
                    social::show_channels(ctx);
                }
                character::break_off(ctx);
                party::ask(ctx);
                character::give_way(ctx);
                let catalogue = self.catalogue(ctx.world());
                let given = items::grant(ctx, catalogue, &self.settings.starting_kit);
                hotbar::fill(ctx, catalogue, given);
            }
            Kind::Creature => creature::appear(ctx, species(self, ctx)),
            Kind::Fixture if party_actor::is_one(ctx) => party_actor::appear(ctx),
            Kind::Fixture | Kind::Item => doors::appear(ctx),
        }
        happenings::note(ctx, Happening::Entered);
    }

    fn leave(&self, ctx: &mut Ctx) {
        character::break_off(ctx);
        self.scripts.leave(ctx);
    }

    fn command(&self, ctx: &mut Ctx, request: Request) -> Done {
        let command = match request {
            Request::Core(command) => command,
            Request::Script(command) => {
                require(ctx.public().is_alive(), "dead")?;
                return self.scripts.command(ctx, command);
            }
        };
        let catalogue = self.catalogue(ctx.world());
        require(command.is_open_to_the_dead() || ctx.public().is_alive(), "dead")?;
        match command {
            Command::Attack => combat::attack(ctx, catalogue),
            Command::PickUp { item } => items::pick_up(ctx, item),
            Command::Drop { item, amount } => items::drop(ctx, catalogue, item, amount),
            Command::Give { item, amount } => items::give(ctx, catalogue, item, amount),
            Command::Use { item } => items::use_one(ctx, catalogue, item),
            Command::Door { open } => doors::work(ctx, open),
            Command::Say { text } => speech::say(ctx, &text),
            Command::Whisper { name, text } => speech::whisper(ctx, &name, &text),
            Command::Join { channel } => social::join(ctx, &channel),
            Command::Leave { channel } => social::leave(ctx, &channel),
            Command::Chat { channel, text } => social::chat(ctx, &channel, &text),
            Command::Friends { add, remove } => {
                social::friends(ctx, add.as_deref(), remove.as_deref())
            }
            Command::Mail { name, text, item, amount } => {
                mail::send(ctx, catalogue, &name, &text, item.map(|item| (item, amount)))
            }
            Command::Mailbox => mail::show(ctx),
            Command::Collect { item } => mail::collect(ctx, item),
            Command::Bank => bank::show(ctx, catalogue),
            Command::Deposit { item, amount } => bank::deposit(ctx, catalogue, item, amount),
            Command::Withdraw { item, amount } => bank::withdraw(ctx, catalogue, item, amount),
            Command::Refresh => refresh(ctx),
            Command::Talk { target } => talk::talk(ctx, catalogue, target),
            Command::Choose { menu, option, amount, text } => {
                menu::choose(ctx, (menu, option), (amount, text), |ctx, choice| {
                    talk::act(ctx, catalogue, choice)
                })
            }
            Command::CloseMenu => {
                menu::close(ctx);
                Ok(())
            }
            Command::Trade { target } => trade::ask(ctx, target),
            Command::Offer { item, amount } => trade::offer(ctx, catalogue, item, amount),
            Command::Accept { revision } => trade::accept(ctx, revision),
            Command::CancelTrade => {
                trade::cancel(ctx);
                Ok(())
            }
            Command::Invite { name } => party::invite(ctx, &name),
            Command::JoinParty { name } => party::join(ctx, name.as_deref()),
            Command::LeaveParty => party::leave(ctx),
            Command::PartyChat { text } => party::chat(ctx, &text),
            Command::Cast { spell, target } => spells::cast(ctx, catalogue, spell, target),
            Command::Hotbar { slot, item, spell } => hotbar::set(ctx, slot, item, spell),
            Command::Teleport { to } => staff::teleport(ctx, to),
            Command::Kick { name, reason } => staff::kick(ctx, &name, &reason),
            Command::Mute { name, minutes } => staff::mute(ctx, &name, minutes),
            Command::Ban { name, minutes, reason } => staff::ban(ctx, &name, minutes, &reason),
            Command::Announce { text } => staff::announce(ctx, &text),
            Command::Hide { on } => staff::hide(ctx, on),
            Command::Pace { step_ms } => staff::pace(ctx, step_ms),
            Command::Instance { to } => staff::instance(ctx, &to),
            Command::Wall { x, y, on } => staff::wall(ctx, x, y, on),
        }
    }

    fn can_enter(&self, ctx: &Ctx, tile: Tile) -> bool {
        match ctx.kind() {
            Kind::Character => character::can_enter(ctx, self.catalogue(ctx.world()), tile),
            Kind::Creature => ways::Habitat::of(ctx, species(self, ctx)).holds(ctx, tile),
            Kind::Fixture | Kind::Item => true,
        }
    }

    fn stepped(&self, ctx: &mut Ctx) {
        if ctx.kind() == Kind::Character {
            character::give_way(ctx);
            self.scripts.stepped(ctx);
        }
    }

    fn teleport_failed(&self, ctx: &mut Ctx, to: Tile) {
        if ctx.kind() == Kind::Character {
            ctx.tell(Event::TeleportFailed);
            self.scripts.teleport_failed(ctx, to);
        }
    }

    fn turn(&self, ctx: &mut Ctx) -> Option<Duration> {
        creature::turn(ctx, self.catalogue(ctx.world()))
    }

    fn effect(&self, ctx: &mut Ctx, from: EntityId, effect: Effect) {
        match effect {
            Effect::Blow(blow) => combat::suffer(ctx, self.catalogue(ctx.world()), from, blow),
            Effect::Killed(kill) => character::killed(ctx, kill),
            Effect::Share(kill) => character::reward(ctx, kill),
            Effect::Notice(event) => ctx.tell(event),
            Effect::Swing { open, leaves } => doors::swing(ctx, open, &leaves),
            Effect::Follow { open, leaves } => doors::follow(ctx, from, open, leaves),
            Effect::Whisper { from: name, to, text, by_staff, is_answered } => {
                ctx.tell(Event::Whisper { name, text: text.clone() });
                speech::answer(ctx, from, to, text, by_staff, is_answered);
            }
            Effect::Mail { mail, parcel, .. } => mail::receive(ctx, mail, parcel),
            Effect::Order { order, .. } => staff::obey(ctx, from, order),
            Effect::Here(tile) => ctx.force_teleport(tile),
            Effect::WatchMenu => menu::watch(ctx),
            Effect::AskToTrade { nonce, name } => trade::asked(ctx, from, nonce, name),
            Effect::Trade { id, step } => trade::hear(ctx, from, id, step),
            Effect::GiveUpTrade(id) => trade::end_for_both(ctx, id, TradeResult::Failed),
            Effect::Invite { party, name } => party::invited(ctx, party, name),
            Effect::Party { request, .. } => party_actor::serve(ctx, from, request),
            Effect::Roster(roster) => party::hear(ctx, roster),
            Effect::CheckParty(empty_checks) => party_actor::check(ctx, empty_checks),
            Effect::Heal(amount) => health::heal(ctx, amount),
            Effect::Meditate => spells::meditate(ctx),
            Effect::Mend => character::mend(ctx),
            Effect::Revive => character::revive(ctx),
            Effect::Decay => ctx.despawn(species(self, ctx).respawns_in),
            Effect::Happened(happening) => {
                if (happening, ctx.kind()) == (Happening::Entered, Kind::Character) {
                    character::fit_rank(ctx);
                }
                happenings::tell_scripts(ctx, happening);
            }
            Effect::Script(message) => self.scripts.effect(ctx, from, message),
        }
    }

    fn timer(&self, ctx: &mut Ctx, effect: Effect) {
        self.effect(ctx, ctx.id(), effect);
    }

    fn undelivered(&self, ctx: &mut Ctx, effect: Effect) {
        match effect {
            Effect::Whisper { to: name, is_answered: false, .. }
            | Effect::Order { to: Some(name), .. } => {
                let is_absent = ctx.bounce() == Some(Bounce::Absent);
                ctx.tell(if is_absent {
                    Event::Absent { name }
                } else {
                    Event::Unreachable { name }
                });
            }
            Effect::Mail { mail, parcel, to } => mail::take_back(ctx, mail, parcel, to),
            Effect::Trade { id, .. } => trade::end_for_both(ctx, id, TradeResult::Cancelled),
            Effect::Party { party, request } => party::unanswered(ctx, &party, &request),
            Effect::Script(message) => self.scripts.undelivered(ctx, message),
            _ => {}
        }
    }

    fn inventory_changed(&self, ctx: &mut Ctx) {
        items::take_off_what_is_gone(ctx);
        happenings::note(ctx, Happening::InventoryChanged);
    }

    fn undone(&self, ctx: &mut Ctx, undone: Undone<Effect>) -> Recovery {
        match &undone.effect {
            Some(Effect::Mail { mail, .. }) if mail::goes_back(ctx, mail, undone.reason) => {
                Recovery::SendBack
            }
            Some(Effect::Trade { id, step: TradeStep::Seal { .. } }) => {
                trade::end_for_both(ctx, *id, TradeResult::Failed);
                Recovery::GiveUp
            }
            Some(Effect::Script(message)) => self.scripts.undone(ctx, &undone, message),
            // An actor enters only once, so it waits for a release that mends its script.
            Some(Effect::Happened(Happening::Entered)) if ctx.actor().is_some() => {
                Recovery::TryAgain
            }
            _ => undone.usual_recovery(),
        }
    }

    fn sheet(&self, private: &Private) -> Value {
        let Rank { level, next_level_xp, .. } = formulas::rank(private);
        let (mana, max_mana) = spells::mana(private);
        let (xp, staff, spells) = (private.xp, private.staff, private.spells.clone());
        let hotbar = hotbar::slots(private).into();
        json!(Sheet { level, xp, next_level_xp, staff, mana, max_mana, spells, hotbar })
    }
}

/// Shows again what a client that has just connected cannot know.
fn refresh(ctx: &mut Ctx) -> Done {
    menu::show(ctx);
    trade::show(ctx);
    party::show(ctx);
    party::ask(ctx);
    ctx.game().scripts.try_run(ctx, &handlers::REFRESH, (), nothing).map(drop)
}

fn species<'a>(game: &'a Adventure, ctx: &Ctx) -> &'a Species {
    game.catalogue(ctx.world()).species(ctx.definition_number())
}
