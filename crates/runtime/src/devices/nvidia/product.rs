//! Matrix products on a card: by cuBLAS if it is installed and they are large, or else by the
//! kernels of `kernels/product.c`.

use super::Gpu;
use crate::error::Place;
use crate::lock;
use crate::queue::Queue;
use gangway_abi::{Factor, Image, Product};
use libloading::Library;
use std::ffi::{c_int, c_void};
use std::sync::{Mutex, OnceLock};

const TILE: u64 = 128;
const THREADS: u32 = 256;
/// Below this many multiplications, loading cuBLAS costs more than it could save.
const LEAST_FOR_CUBLAS: u64 = 1 << 30;

macro_rules! ptx {
    ($($capability:literal)*) => {
        [$(($capability, include_str!(concat!(env!("OUT_DIR"), "/product.sm_", $capability, ".ptx")))),*]
    };
}
const PTX: [(u32, &str); 3] = ptx!(50 80 90);

type Gemm = unsafe extern "C" fn(
    usize,
    c_int,
    c_int,
    c_int,
    c_int,
    c_int,
    *const c_void,
    u64,
    c_int,
    u64,
    c_int,
    *const c_void,
    usize,
    c_int,
) -> c_int;

struct Cublas {
    /// A handle has one stream at a time.
    handle: Mutex<usize>,
    set_stream: unsafe extern "C" fn(usize, usize) -> c_int,
    /// For floats, then for doubles.
    gemm: [Gemm; 2],
    _library: Library,
}

#[derive(Default)]
pub struct Multipliers {
    own: OnceLock<[usize; 2]>,
    cublas: OnceLock<Option<Cublas>>,
}

/// `GANGWAY_CUBLAS=0` leaves it alone.
fn load_cublas() -> Option<Cublas> {
    if std::env::var_os("GANGWAY_CUBLAS").is_some_and(|wanted| wanted == "0") {
        return None;
    }
    let names = [
        "libcublas.so.13",
        "libcublas.so.12",
        "libcublas.so.11",
        "/usr/local/cuda/lib64/libcublas.so",
    ];
    // SAFETY: these are cuBLAS's documented signatures, and the library outlives the pointers.
    unsafe {
        let library = names.iter().find_map(|name| Library::new(name).ok())?;
        let create =
            *library.get::<unsafe extern "C" fn(*mut usize) -> c_int>(b"cublasCreate_v2").ok()?;
        let gemm = [*library.get(b"cublasSgemm_v2").ok()?, *library.get(b"cublasDgemm_v2").ok()?];
        let (set_stream, mut handle) = (*library.get(b"cublasSetStream_v2").ok()?, 0);
        (create(&mut handle) == 0).then_some(Cublas {
            handle: Mutex::new(handle),
            set_stream,
            gemm,
            _library: library,
        })
    }
}

/// Whether BLAS must transpose a factor to see it as `outer` rows of a column-major matrix, and
/// its leading dimension.
fn as_blas(factor: Factor, outer: u64, depth: u64) -> Option<(bool, c_int)> {
    let (transposed, leading, least) = match factor.strides {
        [1, leading] => (false, leading, outer),
        [leading, 1] => (true, leading, depth),
        _ => return None,
    };
    Some((transposed, c_int::try_from(leading).ok().filter(|_| leading >= least as i64)?))
}

impl Gpu {
    /// Fewer tiles leave most of the card idle.
    pub(super) fn fills_card(&self, product: &Product) -> bool {
        let tiles = product.rows.div_ceil(TILE) * product.columns.div_ceil(TILE);
        let fits =
            product.rows.max(product.columns).max(product.depth).max(tiles) <= i32::MAX as u64;
        fits && product.rows.min(product.columns).min(product.depth) >= 32
            && 8 * tiles >= self.card.multiprocessors.into()
    }

    fn multiply_by_cublas(&self, stream: usize, product: &Product, result: usize) -> Option<()> {
        let Product { rows, columns, depth, left, right, .. } = *product;
        // The row-major result is the column-major product of the factors in the other order.
        let (first, second) = (as_blas(right, columns, depth)?, as_blas(left, rows, depth)?);
        let cublas = self.multipliers.cublas.get_or_init(load_cublas).as_ref()?;
        let is_double = product.element_bytes == 8;
        let (one, zero) = (if is_double { 1f64.to_bits() } else { 1f32.to_bits().into() }, 0u64);
        let [m, n, k] = [columns, rows, depth].map(|size| size as c_int);
        let handle = lock(&cublas.handle);
        // SAFETY: the factors and the result are device memory of these shapes.
        let status = unsafe {
            (cublas.set_stream)(*handle, stream);
            cublas.gemm[usize::from(is_double)](
                *handle,
                first.0.into(),
                (!second.0).into(),
                m,
                n,
                k,
                (&raw const one).cast(),
                right.start,
                first.1,
                left.start,
                second.1,
                (&raw const zero).cast(),
                result,
                m,
            )
        };
        (status == 0).then_some(())
    }

    fn load_multipliers(&self, place: Place) -> [usize; 2] {
        let images = PTX.map(|(capability, text)| Image {
            bytes: text.as_ptr(),
            length: text.len() as u64,
            capability,
            is_cubin: 0,
        });
        let module = self.load_best(&images, place);
        [c"gangway_product_f32", c"gangway_product_f64"].map(|name| {
            let mut function = 0;
            // SAFETY: the name is a C string, and the call writes only its first parameter.
            self.check(
                unsafe { (self.driver.function)(&mut function, module, name.as_ptr()) },
                "load a matrix product",
            );
            function
        })
    }

    pub(super) fn queue_product(
        &self,
        queue: Queue,
        product: &Product,
        result: usize,
        place: Place,
    ) {
        let Product { rows, columns, depth, left, right, .. } = *product;
        let stream = self.stream(queue);
        self.suspect(queue, place);
        let is_large = (rows * columns).saturating_mul(depth) >= LEAST_FOR_CUBLAS;
        if is_large && self.multiply_by_cublas(stream, product, result).is_some() {
            return;
        }
        let function = self.multipliers.own.get_or_init(|| self.load_multipliers(place))
            [usize::from(product.element_bytes == 8)];
        let words =
            |factor: Factor| [factor.start, factor.strides[0] as u64, factor.strides[1] as u64];
        let arguments =
            [&[result as u64, rows, columns, depth][..], &words(left), &words(right)].concat();
        let mut parameters: Vec<_> = arguments.iter().map(std::ptr::from_ref).collect();
        let tiles = (rows.div_ceil(TILE) * columns.div_ceil(TILE)) as u32;
        // SAFETY: there is an 8-byte argument for each of the kernel's parameters.
        let status = unsafe {
            (self.driver.launch)(
                function,
                tiles,
                1,
                1,
                THREADS,
                1,
                1,
                0,
                stream,
                parameters.as_mut_ptr(),
                std::ptr::null_mut(),
            )
        };
        self.check_needed(status, place, "launch a matrix product");
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn blas_takes_a_factor_only_with_a_unit_stride_and_whole_rows() {
        let with = |strides| as_blas(Factor { start: 0, strides }, 10, 20);
        assert_eq!(with([1, 12]), Some((false, 12)));
        assert_eq!(with([20, 1]), Some((true, 20)));
        assert_eq!([with([1, 1]), with([2, 40]), with([-20, 1])], [None; 3]);
    }
}
