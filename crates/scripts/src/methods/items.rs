//! Items, and the world-wide records.

use std::time::Duration;

use pampa_rules::{Ctx, Definition, Item, Place};
use serde_json::Value as Json;

use crate::{api::Api, bind, host::Host, shapes::Holder};

pub(super) fn bind<G: Host>(api: &mut Api<G>) {
    bind!(api.reader, |ctx, _| {
        /// As it was before this hook. Changes to items happen when the hook ends.
        fn inventory() -> Vec<Item> {
            ctx.inventory().to_vec()
        }
        /// How many of an item the inventory had before this hook.
        fn count(item: u32) -> f64 {
            definition(ctx, item)?;
            ctx.inventory()
                .iter()
                .filter(|it| it.definition == item)
                .map(|it| f64::from(it.amount))
                .sum::<f64>()
                + 0.0
        }
        /// The stacks of any holder. The hook may run again while they are read from the database.
        fn items_in(holder: Holder) -> Vec<Item> {
            ctx.items_in(holder.location())
        }
        /// The seconds until a stack ceases to exist, if it will.
        fn time_left(stack: Item) -> Option<Duration> {
            ctx.time_left(&stack)
        }
        /// The keys of an item's definition.
        fn item_keys(item: u32) -> Definition {
            definition(ctx, item)?.clone()
        }
        /// A world-wide record. It can be a fraction of a second old, unless this hook also writes it.
        fn record(name: String) -> Option<Json> {
            ctx.record(&name)
        }
        fn record_names(prefix: String) -> Vec<String> {
            ctx.record_names(&prefix).into_iter().map(Into::into).collect()
        }
    });
    bind!(api.actor, |ctx, _| {
        /// Makes an item in this entity's inventory. If there is no room, the hook is undone.
        fn give(item: u32, amount: Option<u32>) {
            definition(ctx, item)?;
            ctx.create_item(item, amount.unwrap_or(1), Place::Held(ctx.id()))
        }
        /// Destroys so many of an item in the inventory, from any stacks. False, with no change, if it has fewer.
        fn take(item: u32, amount: Option<u32>) -> bool {
            definition(ctx, item)?;
            ctx.take(item, amount.unwrap_or(1))
        }
        /// Makes a stack anywhere. It can have data, and cease to exist after some seconds.
        fn create_item(
            item: u32,
            amount: u32,
            to: Holder,
            data: Option<Json>,
            seconds: Option<Duration>,
        ) {
            definition(ctx, item)?;
            match (data, seconds) {
                (None, None) => ctx.create_item(item, amount, to.location()),
                (Some(data), None) => ctx.create_item_with(item, amount, &data, to.location()),
                (data, Some(time)) => {
                    let stack =
                        data.iter().fold(Item::new(item, amount), |it, data| it.with_data(data));
                    ctx.create_item_for(&stack, time, to.location())
                }
            }
        }
        /// Moves a stack, or `amount` of it. If it is not at `from` just as described, the hook is undone.
        fn move_item(stack: Item, from: Holder, to: Holder, amount: Option<u32>) {
            ctx.move_item(&part(stack, amount), from.location(), to.location())
        }
        fn destroy_item(stack: Item, from: Holder, amount: Option<u32>) {
            ctx.destroy_item(&part(stack, amount), from.location())
        }
        fn set_item_data(stack: Item, at: Holder, data: Json, amount: Option<u32>) {
            ctx.set_item_data(&part(stack, amount), at.location(), &data)
        }
        /// Has a stack cease to exist after some seconds, or without them never.
        fn set_item_expiry(stack: Item, at: Holder, seconds: Option<Duration>) {
            ctx.set_item_expiry(&stack, at.location(), seconds)
        }
        /// Writes a world-wide record. `nil` deletes it.
        fn set_record(name: String, value: Option<Json>) {
            match value {
                Some(value) => ctx.set_record(&name, &value),
                None => ctx.delete_record(&name),
            }
        }
    });
}

fn definition<'a, G: Host>(ctx: &Ctx<'a, G>, item: u32) -> Result<&'a Definition, String> {
    ctx.world().definitions.objects.get(&item).ok_or_else(|| format!("there is no item {item}"))
}

fn part(stack: Item, amount: Option<u32>) -> Item {
    Item { amount: amount.unwrap_or(stack.amount), ..stack }
}
