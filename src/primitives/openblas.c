#include "primitives/openblas.h"

#include <dlfcn.h>
#include <stdio.h>

#include "core/device.h"

/* A context keeps one, since looking a library up takes as long as a small factorisation. */
typedef struct loaded {
    object base;
    openblas routines;
    int (*get_threads)(void);
    void (*set_threads)(int);
    bool is_bundled;
} loaded;

typedef struct loan {
    object base;
    void (*set_threads)(int);
    int threads_before;
} loan;

typedef struct library {
    void *handle;
    const char *prefix; /* of its symbols */
} library;

/* The copy that comes with risq, or else the system's. Neither is ever unloaded. */
static risq_status open_library(risq_context *context, library *opened)
{
    char path[PATH_SIZE];
    path_beside_library("libscipy_openblas.so", path);
    *opened = (library){dlopen(path, RTLD_NOW | RTLD_LOCAL), "scipy_"};
    if (!opened->handle)
        *opened = (library){dlopen("libopenblas.so.0", RTLD_NOW | RTLD_LOCAL), ""};
    if (!opened->handle)
        return FAIL(context, RISQ_IO_ERROR,
                    "this needs OpenBLAS, and neither %.900s nor libopenblas.so.0 can be loaded. "
                    "Install the system's OpenBLAS, or install risq with pip.",
                    path);
    return RISQ_OK;
}

/* `function` is the address of a pointer. */
static risq_status find(risq_context *context, const library *from, const char *name,
                        void *function)
{
    char symbol[64];
    snprintf(symbol, sizeof symbol, "%s%s", from->prefix, name);
    void *address = dlsym(from->handle, symbol);
    if (!address)
        return FAIL(context, RISQ_IO_ERROR,
                    "this OpenBLAS has no %s. Install one that includes LAPACK.", symbol);
    memcpy(function, &address, sizeof address);
    return RISQ_OK;
}

static risq_status load(risq_context *context)
{
    library opened;
    loaded *made;
    TRY(open_library(context, &opened));
    TRY(NEW_OBJECT(context, made));
    TRY(find(context, &opened, "dgemm_", &made->routines.dgemm));
    TRY(find(context, &opened, "dsyrk_", &made->routines.dsyrk));
    TRY(find(context, &opened, "dpotrf_", &made->routines.dpotrf));
    TRY(find(context, &opened, "dtrsv_", &made->routines.dtrsv));
    TRY(find(context, &opened, "dpocon_", &made->routines.dpocon));
    TRY(find(context, &opened, "dsyevd_", &made->routines.dsyevd));
    TRY(find(context, &opened, "dgels_", &made->routines.dgels));
    TRY(find(context, &opened, "dsytrd_", &made->routines.dsytrd));
    TRY(find(context, &opened, "dstein_", &made->routines.dstein));
    TRY(find(context, &opened, "dormtr_", &made->routines.dormtr));
    TRY(find(context, &opened, "dgeqrf_", &made->routines.dgeqrf));
    TRY(find(context, &opened, "dorgqr_", &made->routines.dorgqr));
    TRY(find(context, &opened, "dgesdd_", &made->routines.dgesdd));
    TRY(find(context, &opened, "openblas_get_num_threads", &made->get_threads));
    TRY(find(context, &opened, "openblas_set_num_threads", &made->set_threads));
    made->is_bundled = opened.prefix[0] != '\0';
    retain(made);
    context->openblas = &made->base;
    return RISQ_OK;
}

/* The count belongs to the process. Of loans that overlap, only the first has one to put back. */
static void give_back(void *self)
{
    const loan *ended = self;
    ended->set_threads(ended->threads_before);
}

risq_status borrow_openblas(risq_context *context, const openblas **routines)
{
    if (!context->openblas)
        TRY(load(context));
    const loaded *blas = (const loaded *)context->openblas;
    *routines = &blas->routines;
    int threads = blas->get_threads();
    if (threads <= 1)
        return RISQ_OK;
    /* Nobody else uses risq's own copy, which can stay at one thread. */
    if (!blas->is_bundled) {
        loan *made;
        TRY(NEW_OBJECT(context, made));
        made->set_threads = blas->set_threads;
        made->threads_before = threads;
        made->base.finalize = give_back;
    }
    blas->set_threads(1);
    return RISQ_OK;
}
