//! Named rules.

use std::cell::RefCell;
use std::fmt;
use std::sync::Arc;

use samebits_types::Type;
use smallvec::{SmallVec, smallvec};

use crate::{Condition, Expr, Needs, Pat, Pattern};

type Build = Arc<dyn for<'g> Fn(&[Expr<'g>]) -> Expr<'g> + Send + Sync>;

type Guard = Arc<dyn Fn(&[Expr<'_>]) -> bool + Send + Sync>;

/// A rewrite: a name, a pattern, what it needs, and what it builds from its captures.
#[derive(Clone)]
pub struct Rule {
    name: String,
    pattern: Pattern,
    orders: Vec<Pattern>,
    captures: usize,
    needs: Needs,
    type_guards: Vec<Guard>,
    guards: Vec<Guard>,
    conditions: Vec<Arc<dyn Condition>>,
    build: Build,
}

/// A [`Rule`] whose number of captures the compiler still knows.
#[derive(Clone, Debug)]
#[must_use]
pub struct RuleBuilder<const N: usize>(Rule);

fn array<'g, const N: usize>(captures: &[Expr<'g>]) -> [Expr<'g>; N] {
    captures.try_into().expect("a rule is given as many captures as it has")
}

/// The rule that replaces what matches `pattern` with what `replacement` builds.
///
/// ```
/// use samebits_graph::{Needs, Rule, rule};
///
/// let double: Rule = rule("double", |[x]| x * 2.0, |[x]| x + x).into();
/// assert_eq!(double.to_string(), "double: a * 2.0");
/// ```
///
/// The two sides must agree on their captures:
///
/// ```compile_fail,E0527
/// samebits_graph::rule("wrong", |[x, y]| x + y, |[x]| x);
/// ```
///
/// # Panics
/// If the pattern leaves a capture out.
#[track_caller]
pub fn rule<const N: usize>(
    name: impl Into<String>,
    pattern: impl for<'p> FnOnce([Pat<'p>; N]) -> Pat<'p>,
    replacement: impl for<'g> Fn([Expr<'g>; N]) -> Expr<'g> + Send + Sync + 'static,
) -> RuleBuilder<N> {
    let (name, parts) = (name.into(), RefCell::default());
    let pattern =
        pattern(std::array::from_fn(|index| Pat::new(&parts, Pattern::Capture(index)))).pattern();
    assert!(
        (0..N).all(|capture| pattern.binds(capture)),
        "the pattern of `{name}` leaves a capture out"
    );
    let build: Build = Arc::new(move |captures| replacement(array(captures)));
    RuleBuilder(Rule {
        name,
        orders: pattern.orders(),
        pattern,
        captures: N,
        needs: Needs::empty(),
        type_guards: Vec::new(),
        guards: Vec::new(),
        conditions: Vec::new(),
        build,
    })
}

/// A `Vec` of rules with any numbers of captures.
#[macro_export]
macro_rules! rules {
    ($($rule:expr),* $(,)?) => {
        ::std::vec![$($crate::Rule::from($rule)),*]
    };
}

impl<const N: usize> RuleBuilder<N> {
    /// Applies only where `guard` accepts the types of the captures.
    pub fn for_types(mut self, guard: impl Fn([Type; N]) -> bool + Send + Sync + 'static) -> Self {
        self.0.type_guards.push(Arc::new(move |captures| guard(array(captures).map(Expr::ty))));
        self
    }

    /// Applies only where `condition` is known to hold. A proof of the rule may assume it.
    pub fn given(mut self, condition: impl Condition + 'static) -> Self {
        self.0.conditions.push(Arc::new(condition));
        self
    }

    /// Applies only where `guard` accepts the captures. No proof can rely on that. If it accepts a node, it should accept each
    /// constant that the node could equal, which is how it is tested by machine.
    pub fn when(mut self, guard: impl Fn([Expr<'_>; N]) -> bool + Send + Sync + 'static) -> Self {
        self.0.guards.push(Arc::new(move |captures| guard(array(captures))));
        self
    }

    /// Applies only where every float format in the match meets `needs`.
    pub fn needs(mut self, needs: Needs) -> Self {
        self.0.needs |= needs;
        self
    }
}

impl<const N: usize> From<RuleBuilder<N>> for Rule {
    fn from(builder: RuleBuilder<N>) -> Self {
        builder.0
    }
}

impl Rule {
    /// Its name.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// What it matches.
    pub fn pattern(&self) -> &Pattern {
        &self.pattern
    }

    /// The number of its captures.
    pub fn captures(&self) -> usize {
        self.captures
    }

    /// What it needs of the float environment.
    pub fn needs(&self) -> Needs {
        self.needs
    }

    /// The guards that it was [given](RuleBuilder::given).
    pub fn conditions(&self) -> impl Iterator<Item = &dyn Condition> {
        self.conditions.iter().map(|it| &**it)
    }

    /// Whether its guards accept these captures.
    ///
    /// # Panics
    /// If their number is wrong.
    pub fn accepts(&self, captures: &[Expr<'_>]) -> bool {
        self.accepts_types(captures)
            && self.conditions().all(|it| it.is_known(captures))
            && self.guards.iter().all(|guard| guard(captures))
    }

    /// Whether it is for the types of these captures.
    ///
    /// # Panics
    /// If their number is wrong.
    pub fn accepts_types(&self, captures: &[Expr<'_>]) -> bool {
        self.type_guards.iter().all(|guard| guard(captures))
    }

    /// What it needs and does not get, where it matches `root` with these captures.
    pub fn unmet_needs(&self, root: Expr<'_>, captures: &[Expr<'_>]) -> Needs {
        if self.needs.is_empty() {
            return self.needs;
        }
        let attributes = root.graph().attributes();
        let elements = captures
            .iter()
            .map(|capture| capture.element())
            .chain([root.element(), root.node().operand_element()]);
        let met = |format| Needs::met_by(attributes.denormals().of(format), attributes.is_strict());
        elements
            .filter_map(|element| element.float())
            .fold(Needs::empty(), |unmet, format| unmet | (self.needs - met(format)))
    }

    /// Builds its replacement from these captures.
    ///
    /// # Panics
    /// If their number is wrong.
    pub fn build<'g>(&self, captures: &[Expr<'g>]) -> Expr<'g> {
        (self.build)(captures)
    }

    /// The captures of a match at `expr` that the guards accept.
    pub(super) fn find<'g>(&self, expr: Expr<'g>) -> Option<SmallVec<[Expr<'g>; 4]>> {
        self.orders.iter().find_map(|pattern| {
            let mut found: SmallVec<[Option<Expr<'g>>; 4]> = smallvec![None; self.captures];
            let captures: SmallVec<_> =
                pattern.matches(expr, &mut found).then(|| found.into_iter().flatten().collect())?;
            self.accepts(&captures).then_some(captures)
        })
    }
}

impl fmt::Display for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.name, self.pattern)?;
        if self.needs.is_empty() { Ok(()) } else { write!(f, ", which needs {}", self.needs) }
    }
}

impl fmt::Debug for Rule {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}
