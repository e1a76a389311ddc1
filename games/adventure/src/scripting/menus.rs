//! The menus that scripts open.

use pampa_rules::Kind;
use pampa_scripts::{Api, Data, Message, Stop, bind};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    Action, Adventure, Asks, Ctx, Menu, MenuOption, Text, context::catalogue, handlers, menu,
    scripts, talk,
};

/// An open menu is kept in the character's state, beside all else.
const DATA_LIMIT: usize = 8 << 10;

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Written {
    title: Option<Text>,
    creature: Option<u32>,
    text: Option<Text>,
    options: Vec<WrittenOption>,
}

#[derive(Default, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct WrittenOption {
    label: Option<Text>,
    item: Option<u32>,
    amount: Option<u32>,
    price: Option<u32>,
    asks: Option<Asks>,
    disabled: bool,
    choice: Option<String>,
    data: Value,
    opens: Option<Opens>,
}

#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Opens {
    Buy,
    Sell,
    Bank,
    Talk,
}

impl Data for Written {
    const NAME: &str = "Menu";
}

pub fn bind(api: &mut Api<Adventure>) {
    bind!(api.actor, |ctx, _| {
        /// Shows the player a menu or a dialogue, in place of any other. It closes if the character walks away.
        fn menu(menu: Written) {
            open(ctx, menu)?
        }
        fn close_menu() {
            menu::close(ctx)
        }
        /// Opens the conversation that such a creature has with no script.
        fn usual_talk(creature: u32) {
            talk::greet(ctx, catalogue(ctx), creature)
        }
    });
}

fn open(ctx: &mut Ctx, Written { title, creature, text, options }: Written) -> Result<(), Stop> {
    if ctx.kind() != Kind::Character {
        return Err("only a character's hook can open a menu: send the character an effect".into());
    }
    if options.iter().map(|it| it.data.to_string().len()).sum::<usize>() > DATA_LIMIT {
        return Err("the `data` of a menu's options can have 8 KiB in all".into());
    }
    let read =
        |WrittenOption { label, item, amount, price, asks, disabled, choice, data, opens }| {
            let speaker = || {
                creature.ok_or(
                "an option that opens \"buy\", \"sell\" or \"talk\" needs the menu's `creature`",
            )
            };
            let action = match (choice, opens) {
                (None, None) => Action::Close,
                (Some(name), None) if scripts(ctx).has(&handlers::CHOICE, name.as_str()) => {
                    Action::Script(Message { name, data })
                }
                (Some(name), None) => return Err(format!("there is no on.choice({name:?})").into()),
                (None, Some(Opens::Buy)) => Action::ShowStock(speaker()?),
                (None, Some(Opens::Sell)) => Action::ShowBids(speaker()?),
                (None, Some(Opens::Talk)) => Action::Greet(speaker()?),
                (None, Some(Opens::Bank)) => Action::ShowBank,
                (Some(_), Some(_)) => {
                    return Err("an option has a `choice` or `opens`, but not both".into());
                }
            };
            Ok((MenuOption { label, definition: item, amount, price, asks, disabled }, action))
        };
    let options = options.into_iter().map(read).collect::<Result<_, Stop>>()?;
    menu::open(ctx, Menu { title, creature, text, ..Menu::default() }, options);
    Ok(())
}
