//! What each language adds to `text2num`, and which language a text is in.
//! A list is words between spaces, and `_` joins the words of a phrase.

use std::sync::LazyLock;

use text2num::{Language, text2digits};

/// English words that `text2num` reads, though alone they state no number.
pub const VAGUE: &str = "o ones twos threes tens dozens hundreds thousands millions billions";
/// After these, "one" is a pronoun.
pub const BEFORE_PRONOUN: &str =
    "the this that which each every any no another first last next other";
/// Before these, "once" means "as soon as".
pub const AFTER_CONJUNCTION: &str = "the he she it they we you i there upon";

pub struct Vocabulary {
    pub language: Language,
    /// Everyday words that give the language away. "Once" is 11 in Spanish, and "elf" in German.
    signs: &'static str,
    /// They mean 1 only before a unit or a scale.
    pub articles: &'static str,
    pub units: &'static str,
    /// A count below 1 needs a unit or a scale after it.
    pub counts: &'static [(&'static str, f64)],
    pub scales: &'static [(&'static str, f64)],
    pub and_a_half: &'static str,
    pub nothing: &'static str,
    pub has_decimal_comma: bool,
}

#[rustfmt::skip]
static VOCABULARIES: LazyLock<[Vocabulary; 7]> = LazyLock::new(|| [
    Vocabulary {
        language: Language::english(),
        signs: "the is are was were it there what when how and of to at in on with times an \
                elf cent cents due seize sept otto mil dos null",
        articles: "a an",
        units: "second seconds minute minutes hour hours",
        counts: &[("once", 1.0), ("twice", 2.0), ("thrice", 3.0), ("half_a half_an", 0.5)],
        scales: &[("dozen", 12.0), ("hundred", 1e2), ("thousand", 1e3), ("million", 1e6), ("billion", 1e9), ("trillion", 1e12)],
        and_a_half: "and_a_half",
        nothing: "never none nobody no_one not_at_all",
        has_decimal_comma: false,
    },
    Vocabulary {
        language: Language::german(),
        signs: "der die das ist sind es was wann wie und nach bei mit von in mal",
        articles: "ein eine einer einem einen",
        units: "sekunde sekunden minute minuten stunde stunden",
        counts: &[("einmal", 1.0), ("zweimal", 2.0), ("dreimal", 3.0), ("viermal", 4.0), ("fünfmal", 5.0),
                  ("anderthalb eineinhalb", 1.5), ("zweieinhalb", 2.5), ("eine_halbe einer_halben", 0.5)],
        scales: &[("dutzend", 12.0), ("tausend", 1e3), ("million millionen", 1e6), ("milliarde milliarden", 1e9)],
        and_a_half: "einhalb",
        nothing: "nie niemals keinmal",
        has_decimal_comma: true,
    },
    Vocabulary {
        language: Language::french(),
        signs: "les est sont il que qu quand combien et à après avec dans fois",
        articles: "un une",
        units: "seconde secondes minute minutes heure heures fois",
        counts: &[("une_demi", 0.5)],
        scales: &[("douzaine douzaines", 12.0), ("mille", 1e3), ("million millions", 1e6), ("milliard milliards", 1e9)],
        and_a_half: "et_demi et_demie",
        nothing: "jamais aucun aucune",
        has_decimal_comma: true,
    },
    Vocabulary {
        language: Language::spanish(),
        signs: "es hay qué que cuándo cuántos cuántas y en después con pasa ¿",
        articles: "un una",
        units: "segundo segundos minuto minutos hora horas vez veces",
        counts: &[("medio media", 0.5)],
        scales: &[("docena docenas", 12.0), ("mil", 1e3), ("millón millones", 1e6)],
        and_a_half: "y_medio y_media",
        nothing: "nunca ninguno ninguna",
        has_decimal_comma: true,
    },
    Vocabulary {
        language: Language::italian(),
        signs: "è sono ci che cosa quando quanti quante e dopo con di nel in",
        articles: "un una",
        units: "secondo secondi minuto minuti ora ore volta volte",
        counts: &[("mezzo mezza", 0.5)],
        scales: &[("dozzina dozzine", 12.0), ("mila", 1e3), ("milione milioni", 1e6), ("miliardo miliardi", 1e9)],
        and_a_half: "e_mezzo e_mezza",
        nothing: "mai nessuno nessuna",
        has_decimal_comma: true,
    },
    Vocabulary {
        language: Language::portugese(),
        signs: "é são há que quando quantos quantas e em depois com aos dos não",
        articles: "um uma",
        units: "segundo segundos minuto minutos hora horas vez vezes",
        counts: &[("meio meia", 0.5)],
        scales: &[("dúzia dúzias", 12.0), ("mil", 1e3), ("milhão milhões", 1e6)],
        and_a_half: "e_meio e_meia",
        nothing: "nunca nenhum nenhuma",
        has_decimal_comma: true,
    },
    Vocabulary {
        language: Language::dutch(),
        signs: "het is zijn er wat wanneer hoe hoeveel en na bij in",
        articles: "een",
        units: "seconde seconden minuut minuten uur keer",
        counts: &[("eenmaal", 1.0), ("tweemaal", 2.0), ("anderhalf anderhalve", 1.5), ("een_half een_halve", 0.5)],
        scales: &[("dozijn", 12.0), ("duizend", 1e3), ("miljoen", 1e6), ("miljard", 1e9)],
        and_a_half: "en_een_half en_een_halve",
        nothing: "nooit",
        has_decimal_comma: true,
    },
]);

impl Vocabulary {
    /// The one that knows the most of the words. A tie goes to English.
    pub fn of(words: &[String]) -> &'static Self {
        const ENOUGH_WORDS: usize = 200;
        let known = |vocabulary: &&Self| {
            words.iter().take(ENOUGH_WORDS).filter(|word| vocabulary.knows(word)).count()
        };
        VOCABULARIES.iter().rev().max_by_key(known).expect("there are languages")
    }

    fn knows(&self, word: &str) -> bool {
        let valued = self.counts.iter().chain(self.scales).map(|&(words, _)| words);
        let plain = [self.signs, self.articles, self.units, self.nothing];
        valued.chain(plain).any(|list| lists(list, word))
            || text2digits(word, &self.language).is_ok()
    }
}

pub fn lists(list: &str, word: &str) -> bool {
    list.split_whitespace().any(|listed| listed == word)
}
