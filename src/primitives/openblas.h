/* OpenBLAS, loaded when it is first needed, so that nothing else depends on it or starts its
 * threads. Its matrices are column-major. */
#ifndef PRIMITIVES_OPENBLAS_H
#define PRIMITIVES_OPENBLAS_H

#include "core/context.h"

/* Fortran's routines, whose last arguments are the lengths of their texts. */
typedef struct openblas {
    void (*dgemm)(const char *, const char *, const int *, const int *, const int *, const double *,
                  const double *, const int *, const double *, const int *, const double *,
                  double *, const int *, size_t, size_t);
    void (*dsyrk)(const char *, const char *, const int *, const int *, const double *,
                  const double *, const int *, const double *, double *, const int *, size_t,
                  size_t);
    void (*dpotrf)(const char *, const int *, double *, const int *, int *, size_t);
    void (*dtrsv)(const char *, const char *, const char *, const int *, const double *,
                  const int *, double *, const int *, size_t, size_t, size_t);
    void (*dpocon)(const char *, const int *, const double *, const int *, const double *, double *,
                   double *, int *, int *, size_t);
    void (*dsyevd)(const char *, const char *, const int *, double *, const int *, double *,
                   double *, const int *, int *, const int *, int *, size_t, size_t);
    void (*dgels)(const char *, const int *, const int *, const int *, double *, const int *,
                  double *, const int *, double *, const int *, int *, size_t);
    void (*dsytrd)(const char *, const int *, double *, const int *, double *, double *, double *,
                   double *, const int *, int *, size_t);
    void (*dstein)(const int *, const double *, const double *, const int *, const double *,
                   const int *, const int *, double *, const int *, double *, int *, int *, int *);
    void (*dormtr)(const char *, const char *, const char *, const int *, const int *, double *,
                   const int *, const double *, double *, const int *, double *, const int *, int *,
                   size_t, size_t, size_t);
    void (*dgeqrf)(const int *, const int *, double *, const int *, double *, double *, const int *,
                   int *);
    void (*dorgqr)(const int *, const int *, const int *, double *, const int *, const double *,
                   double *, const int *, int *);
    void (*dgesdd)(const char *, const int *, const int *, double *, const int *, double *,
                   double *, const int *, double *, const int *, double *, const int *, int *,
                   int *, size_t);
} openblas;

/* Each routine runs on its caller's thread alone, as long as the result is in the scope: risq cuts
 * up the work itself, in a way that does not depend on the number of threads. */
risq_status borrow_openblas(risq_context *context, const openblas **routines);

#endif
