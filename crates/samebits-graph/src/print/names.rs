//! The names of the functions in one file.

use hashbrown::{HashMap, HashSet};

use crate::syntax::is_reserved;
use crate::{Kernel, Op, OpSet, Subroutine};

pub(super) struct Names<'k> {
    /// The ops whose names mean kernels of the file.
    pub hidden: OpSet,
    pub subroutines: Vec<&'k Subroutine>,
    of_subroutines: HashMap<&'k Subroutine, String>,
}

impl<'k> Names<'k> {
    pub fn of(kernels: &'k [Kernel]) -> Self {
        let defined = || kernels.iter().map(Kernel::name);
        let hidden = defined().filter(|name| !is_reserved(name)).filter_map(Op::from_name);
        // Inside a kernel, its own name means the built-in function anyway.
        let hidden = hidden.filter(|_| kernels.len() > 1).map(OpSet::from).collect();
        let mut names = Self { hidden, subroutines: Vec::new(), of_subroutines: HashMap::new() };
        let mut taken: HashSet<String> = defined().map(String::from).collect();
        for callee in kernels.iter().flat_map(Kernel::subroutines) {
            names.of_subroutines.entry(callee).or_insert_with(|| {
                let (mut name, mut number) = (callee.name().to_owned(), names.subroutines.len());
                while is_reserved(&name)
                    || Op::from_name(&name).is_some()
                    || !taken.insert(name.clone())
                {
                    (name, number) = (format!("{}_{number}", callee.name()), number + 1);
                }
                names.subroutines.push(callee);
                name
            });
        }
        names
    }

    pub fn of_subroutine(&self, callee: &Subroutine) -> &str {
        &self.of_subroutines[callee]
    }
}
