//! Kernels compiled for this machine and loaded into this process, with a cache of the libraries.

use std::ffi::c_void;
use std::fs;
use std::path::Path;

use libloading::Library;
use samebits_emit::{Emitter, Function};
use samebits_graph::Kernel;
use sha2::{Digest, Sha256};

use crate::cleanup::Folder;
use crate::{Error, Toolchain, runner};

type Adapter = unsafe extern "C" fn(*const *mut c_void);

/// One compiled kernel that this process can call.
#[derive(Debug)]
pub struct LoadedKernel {
    function: Function,
    adapter: Adapter,
    _library: Library,
}

impl LoadedKernel {
    /// Compiles `kernel` and loads it. A library in the folder `cache` that was built from the same source is used
    /// again, and a new one is left there if that can be done. It fails if a tool is missing or fails.
    pub fn build(
        emitter: &Emitter,
        kernel: &Kernel,
        toolchain: &Toolchain,
        cache: Option<&Path>,
    ) -> Result<Self, Error> {
        if !Toolchain::is_native(emitter.target()) || emitter.target().is_device() {
            return Err(Error::MissingInstructions(emitter.target().name().into()));
        }
        let output = emitter.clone().with_c_exports(true).emit(std::slice::from_ref(kernel))?;
        let (adapters, function) = (runner::adapters(&output, ""), output.functions()[0].clone());
        let key =
            format!("{:?}", (output.source(), &adapters, toolchain.flags(), std::env::consts::OS));
        let stem = format!("{:x}", Sha256::digest(key));
        let stored = cache.map(|it| it.join(stem));
        // The digest beside a library shows whether it is whole. A part of one would crash the loader.
        let is_whole = |path: &&Path| {
            let [library, digest] =
                ["so", "sha256"].map(|it| fs::read(path.with_extension(it)).ok());
            library
                .zip(digest)
                .is_some_and(|(library, digest)| Sha256::digest(library)[..] == digest)
        };
        if let Some(Ok((adapter, _library))) =
            stored.as_deref().filter(is_whole).map(|it| load(&it.with_extension("so")))
        {
            return Ok(Self { function, adapter, _library });
        }

        toolchain.check(emitter)?;
        let (folder, object) = (Folder::new()?, runner::object_name(emitter.language()));
        fs::write(folder.path().join("calls.c"), adapters)?;
        toolchain.compile(emitter, output.source(), "-c", object, folder.path())?;
        toolchain.link_shared(emitter.target(), &["calls.c", object], folder.path())?;
        let built = folder.path().join("kernels.so");
        // Without the cache it only takes longer next time.
        let _ = stored.map(|it| store(&built, &it));
        load(&built).map(|(adapter, _library)| Self { function, adapter, _library })
    }

    /// How it is called.
    pub fn function(&self) -> &Function {
        &self.function
    }

    /// Calls it. `places` has the address of each argument, and then that of room for what it returns. The address of
    /// an array is that of its elements, and a length is a `u64`.
    ///
    /// # Safety
    ///
    /// Each place must be aligned and hold what [its passing](Function::passings) says, and the kernel must stay within them.
    #[allow(unsafe_code)]
    pub unsafe fn call(&self, places: &[*mut c_void]) {
        // SAFETY: the library is still loaded, and the caller answers for the places.
        unsafe { (self.adapter)(places.as_ptr()) }
    }
}

/// Another process may be loading the same file, so each is put in place whole.
fn store(built: &Path, stored: &Path) -> std::io::Result<()> {
    let (bytes, folder) = (fs::read(built)?, stored.parent().unwrap_or(stored));
    fs::create_dir_all(folder)?;
    for (extension, content) in [("so", &bytes[..]), ("sha256", &Sha256::digest(&bytes)[..])] {
        let file = tempfile::NamedTempFile::new_in(folder)?;
        fs::write(&file, content)?;
        file.persist(stored.with_extension(extension))?;
    }
    Ok(())
}

#[allow(unsafe_code)]
fn load(path: &Path) -> Result<(Adapter, Library), Error> {
    let unloadable = |error: libloading::Error| {
        Error::Load(format!("the compiled kernel cannot be loaded: {error}"))
    };
    // SAFETY: the library was built from emitted code, and has no initialisers.
    let library = unsafe { Library::new(path) }.map_err(unloadable)?;
    // SAFETY: the adapters define `sb_calls` as an array of such functions, with at least one.
    let adapter = unsafe { **library.get::<*const Adapter>("sb_calls").map_err(unloadable)? };
    Ok((adapter, library))
}
