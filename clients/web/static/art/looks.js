// Chooses a picture for a definition: by its `look`, or else by its name in English or Spanish,
// its type, or at last its number.

/** @import {Definition} from "../pampa/world.js" */
/** @import {Look, Person} from "./people.js" */

import { BEASTS } from "./beasts.js";
import { isItemShape, STEEL } from "./items.js";
import { MONSTERS } from "./monsters.js";
import { hash, pick } from "./pen.js";
import { someone } from "./people.js";

/** @typedef {Look & {person?: Person, scale: number}} CreatureLook */

const BONE = "#ece6d6";
const [SWORD, DAGGER, STAFF] = [{ shape: "sword" }, { shape: "dagger" }, { shape: "staff" }];

/** @type {Record<string, Partial<Person> & {scale?: number}>} */
const FOLK = {
  villager: {},
  merchant: { traits: ["apron", "beard"] },
  guard: {
    armour: { shape: "armour", colour: STEEL },
    helmet: { shape: "helmet" },
    weapon: { shape: "spear" },
    shield: { shape: "shield" },
  },
  warrior: {
    armour: { shape: "armour" },
    weapon: SWORD,
    shield: { shape: "shield", colour: "#b8443c" },
  },
  archer: { shirt: "#4f8a48", weapon: { shape: "bow" } },
  bandit: { shirt: "#4c4450", traits: ["mask"], weapon: DAGGER },
  mage: { shirt: "#5b55b0", traits: ["robe", "beard"], helmet: { shape: "hat" }, weapon: STAFF },
  witch: {
    shirt: "#3c3448",
    cut: 1,
    traits: ["robe"],
    helmet: { shape: "hat", colour: "#3c3448" },
    weapon: STAFF,
  },
  priest: { shirt: "#f3ecd8", traits: ["robe"] },
  king: { shirt: "#a8343c", traits: ["robe", "beard", "crown"] },
  fairy: { shirt: "#8fe0c0", skin: "#f9dcc0", traits: ["wings", "ears"], scale: 0.7 },
  goblin: {
    skin: "#8abf50",
    hair: undefined,
    shirt: "#8a6240",
    eyes: "#8a1c1c",
    traits: ["ears"],
    weapon: DAGGER,
    scale: 0.82,
  },
  orc: {
    skin: "#6a9a58",
    hair: "#2b2430",
    cut: 2,
    shirt: "#6a4a38",
    traits: ["ears", "tusks"],
    weapon: { shape: "axe" },
    scale: 1.12,
  },
  ogre: {
    skin: "#b0a068",
    hair: undefined,
    shirt: "#7a5a40",
    traits: ["tusks"],
    weapon: { shape: "mace" },
    scale: 1.4,
  },
  demon: {
    skin: "#cf4a3c",
    hair: undefined,
    shirt: "#a8343c",
    eyes: "#ffe45a",
    traits: ["horns", "wings"],
    scale: 1.3,
  },
  skeleton: {
    skin: BONE,
    hair: undefined,
    shirt: BONE,
    trousers: BONE,
    traits: ["skull"],
    weapon: SWORD,
  },
  lich: {
    skin: BONE,
    hair: undefined,
    shirt: "#443060",
    eyes: "#6ff0f0",
    traits: ["skull", "robe", "crown"],
    weapon: STAFF,
  },
  zombie: { skin: "#93b08a", hair: "#4a5040", cut: 3, shirt: "#6a6078", eyes: "#a8242c" },
};

/** Each shape, and the beginnings of other words for it. Earlier ones win. */
const CREATURE_WORDS = words({
  lich: "liche nigromante necromancer",
  skeleton: "esquelet",
  zombie: "zombi momia mummy ghoul",
  ghost: "fantasma espiritu espectro alma aparicion spirit wraith djinn",
  dragon: "draco wyvern drake",
  golem: "gargola gargoyle",
  elemental: "fuego flame wisp",
  demon: "demonio diablo devil engendro belial",
  ogre: "ogro ciclope cyclops troll yeti gorila",
  orc: "orco",
  goblin: "duende gnomo kobold",
  treant: "arbol tree ent\\b",
  eye: "beholder ojo",
  kraken: "leviat tentac pulpo calamar octopus squid medusa",
  ship: "galeon galera fragata barco",
  shark: "tiburon orca ballena whale",
  fish: "pez\\b pirana manta sirena",
  wolf: "lobo huargo licantropo perro dog\\b zorro fox",
  bear: "oso osezno",
  boar: "jabali",
  pig: "cerdo chancho",
  rat: "rata mouse",
  rabbit: "conejo liebre squirrel",
  deer: "ciervo venado",
  sheep: "oveja cabra goat",
  cow: "vaca toro\\b bull",
  unicorn: "",
  horse: "caballo",
  tiger: "tigre leon lion puma gato cat\\b",
  crocodile: "cocodrilo lagarto lizard basilis",
  turtle: "tortuga",
  chicken: "gallo gallina pollo pato pavo duck hen\\b",
  bird: "aguila cuervo ave\\b eagle crow raven",
  bat: "murcielago vampir",
  spider: "arana tarantula",
  scorpion: "escorpion alacran",
  beetle: "hormiga escarabajo ant\\b bug blatt",
  crab: "cangrejo",
  snake: "serpiente vibora gusano anfisbena cobra worm maggot",
  frog: "sapo rana toad",
  slime: "fango limo babosa ooze",
  fairy: "hada angel",
  guard: "centinela soldado soldier protector",
  witch: "bruj",
  mage: "mago hechicer druid chaman wizard alquimista",
  priest: "sacerdo clerig monje monk profeta",
  king: "rey\\b reina gobernador lord queen",
  bandit: "bandid ladron asesin pirat saqueador thief",
  archer: "arquer cazador hunter",
  warrior: "guerrer paladin caballero knight capitan gladiador",
  merchant: "mercader vendedor comerciante sastre herrer banquer carpinter taberner smith",
  villager: "aldean",
});

const ITEM_WORDS = words({
  dagger: "daga cuchill knife",
  axe: "hacha piquete",
  bow: "arco",
  staff: "baculo baston vara cana wand",
  mace: "martillo mazo maza garrote mayal hammer club",
  spear: "lanza horquilla",
  sword: "espada sable katana cimitarra blade",
  robe: "tunica toga sotana habito vestido manto",
  armour: "armor armadura",
  shield: "escudo",
  hat: "sombrero capucha gorro",
  helmet: "casco yelmo",
  bread: "pan\\b pastel torta cake",
  meat: "carne pollo chuleta",
  cheese: "queso",
  fish: "pez\\b pescado merluza",
  food: "manzana apple fruta fruit",
  potion: "pocion",
  drink: "botella odre vino cerveza bottle",
  key: "llave",
  ring: "anillo",
  gem: "gema piedra",
  ore: "mineral lingote yacimiento",
  gold: "moneda coin",
  book: "libro atlas",
  scroll: "pergamino mapa",
  pelt: "piel cuero",
  bone: "hueso",
  wood: "lena madera ramita",
  arrow: "flecha",
  lute: "laud flauta tambor cuerno",
  herb: "flor hongo alga margarita flower",
  boat: "barca galera galeon fragata",
  chest: "cofre baul",
});

const SPELL_WORDS = words({
  heal: "healing cura sana resuc",
  fire: "fireball fuego igne flame llama ember apocalipsis",
  ice: "hielo frost escarcha paraliz inmoviliz",
  lightning: "rayo relampago electric descarga tormenta storm thunder",
  poison: "veneno envenen toxi",
  missile: "misil dardo dart flecha",
});

/** By Argentum's `objtype`: the shapes that a name may choose from. The first is the default. */
const TYPES = new Map(
  Object.entries({
    1: "food bread meat cheese fish",
    2: "sword dagger axe bow staff mace spear",
    3: "armour robe",
    5: "gold",
    7: "chest",
    9: "key",
    11: "potion",
    13: "drink",
    14: "wood",
    16: "shield",
    17: "helmet hat",
    23: "ore",
    24: "scroll",
    31: "boat",
    32: "arrow",
  }).map(([type, shapes]) => [Number(type), shapes.split(" ")]),
);

/** @type {Record<string, string | undefined>} The finer shapes that a name may make of a `look`. */
const KIN = {
  villager: "mage witch priest king warrior archer fairy",
  merchant: "mage witch priest",
  skeleton: "lich",
  dragon: "demon",
  golem: "elemental",
  orc: "ogre",
  wolf: "tiger",
  boar: "pig",
  bat: "bird",
  spider: "beetle",
  snake: "crocodile",
  slime: "frog",
  deer: "horse unicorn",
  sheep: "cow",
  crab: "turtle",
  shark: "kraken fish",
  food: "bread meat cheese fish",
  sword: "mace spear",
  armour: "robe",
  helmet: "hat",
};

const COLOUR_WORDS = words({
  "#d8483c": "roj red\\b fuego fire ember sangre",
  "#4a86d8": "azul blue agua water mana\\b",
  "#58ac50": "verde green veneno poison",
  "#4a4456": "negr black oscur dark",
  "#eceef4": "blanc white polar",
  "#a8e0f0": "hielo ice\\b",
  "#f0c848": "amarill yellow dorad golden oro\\b banana",
  "#9a62c8": "violet purp",
  [STEEL]: "plata silver hierro iron acero steel mail placas plate cota coraza",
  "#a9713f": "cuero leather tierra earth bronce madera",
});

/** @type {(number: number, definition?: Definition) => CreatureLook} */
export function creatureLook(number, definition = {}) {
  const name = plain(definition.name);
  const given = CREATURE_WORDS.find(([shape]) => shape === definition.look)?.[0];
  const shape = choose(given, find(CREATURE_WORDS, name)) ?? unnamedCreature(number, definition);
  const large = /\b(gran|giant|gigante|rey|king)\b/.test(name) ? 1.2 : 1;
  const size = /\b(pequen|mini|small|little|baby|osezno)/.test(name) ? 0.75 : large;
  if (shape in BEASTS || shape in MONSTERS) {
    return {
      shape,
      colour: find(COLOUR_WORDS, name),
      scale: size * (shape === "dragon" ? 1.5 : 1),
    };
  }
  const { scale = 1, ...traits } = FOLK[shape];
  return { shape, person: { ...someone(number), ...traits }, scale: scale * size };
}

/** @type {(number: number, definition?: Definition) => Look} */
export function itemLook(number, definition = {}) {
  const name = plain(definition.name);
  const shapes = TYPES.get(Number.parseInt(definition.objtype ?? "", 10));
  const named = find(
    ITEM_WORDS.filter(([shape]) => shapes?.includes(shape) ?? true),
    name,
  );
  const given = isItemShape(definition.look ?? "") ? definition.look : undefined;
  const shape = choose(given, named) ?? shapes?.[0] ?? "sack";
  const varies = ["robe", "scroll", "sack"].includes(shape);
  const colour =
    find(COLOUR_WORDS, name) ?? (varies ? pick(COLOUR_WORDS, hash(number))[0] : undefined);
  return { shape, colour };
}

/** @type {(definition?: Definition) => string} A key of `SPELLS`. */
export function spellLook({ look, name, subehp } = {}) {
  const named = Number(subehp) === 1 ? "heal" : find(SPELL_WORDS, plain(name));
  return find(SPELL_WORDS, plain(look)) ?? named ?? "missile";
}

/** @type {(given: string | undefined, named: string | undefined) => string | undefined} */
function choose(given, named) {
  return !given || KIN[given]?.split(" ").includes(named ?? "") ? named : given;
}

/** @type {(number: number, definition: Definition) => string} */
function unnamedCreature(number, { hostile, attackable, tierrainvalida, comercia }) {
  if (Number(tierrainvalida)) return "kraken";
  if (Number(hostile))
    return pick(["orc", "demon", "ogre", "slime", "eye", "wolf", "warrior"], hash(number));
  if (Number(attackable))
    return pick(["slime", "beetle", "rabbit", "frog", "turtle"], hash(number));
  return Number(comercia) ? "merchant" : "villager";
}

/**
 * The key itself counts as a word, but only whole if it is short: a bat is no battle.
 * @param {Record<string, string>} table
 * @returns {[string, RegExp][]}
 */
function words(table) {
  return Object.entries(table).map(([key, others]) => {
    const all = [key.length < 5 ? `${key}s?\\b` : key, ...others.split(" ").filter(Boolean)];
    return [key, new RegExp(`\\b(${all.join("|")})`)];
  });
}

/** @type {(table: [string, RegExp][], name: string) => string | undefined} */
function find(table, name) {
  return table.find(([, pattern]) => pattern.test(name))?.[0];
}

/** In lower case, without accents, and with `RedSlime` as two words. */
function plain(name = "") {
  const bare = name.normalize("NFD").replace(/\p{M}/gu, "");
  return bare.replace(/([a-z])([A-Z])/g, "$1 $2").toLowerCase();
}
