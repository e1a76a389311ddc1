--- One text for all, or one for each language: `{ en = "Hello", es = "Hola" }`.
export type Text = string | { [string]: string }
--- An option with no `choice` and no `opens` closes the menu.
export type Option = {
	label: Text?,
	--- An item to draw and name, how many there are, and the gold for one. They are only shown.
	item: number?,
	amount: number?,
	price: number?,
	--- Has the player give an amount, up to `amount`, or a line of text.
	asks: ("amount" | "text")?,
	disabled: boolean?,
	--- The `on.choice` to run, and what it gets. The client never sees these.
	choice: string?,
	data: any,
	--- One of the game's own menus, for the menu's `creature`.
	opens: ("buy" | "sell" | "bank" | "talk")?,
}
--- Without a title, the name of its `creature` is shown.
export type Menu = { title: Text?, creature: number?, text: Text?, options: { Option } }
export type Goal = { text: Text, have: number, need: number }
export type Quest = { id: string, title: Text, text: Text, done: boolean, goals: { Goal } }
export type Party = { id: string, members: { Online } }
