/* The Python capsules in which Arrow structs and DLPack tensors travel.
 *
 * A capsule may be destroyed while an exception is pending or the interpreter is shutting down,
 * when no Python callback can run, so its destructor has to be in C. The functions below are in
 * Python's stable ABI; declaring them here lets one build serve every version, without Python's
 * headers. All of this runs with the GIL held. */
#include <stdlib.h>
#include <string.h>

#include "column/dlpack_abi.h"
#include "risq/arrow_abi.h"

typedef struct PyObject PyObject;
PyObject *PyCapsule_New(void *pointer, const char *name, void (*destructor)(PyObject *));
void *PyCapsule_GetPointer(PyObject *capsule, const char *name);
const char *PyCapsule_GetName(PyObject *capsule);
int PyCapsule_IsValid(PyObject *capsule, const char *name);
int PyCapsule_SetName(PyObject *capsule, const char *name);
PyObject *PyErr_NoMemory(void);
void PyErr_Fetch(PyObject **type, PyObject **value, PyObject **traceback);
void PyErr_Restore(PyObject *type, PyObject *value, PyObject *traceback);

/* Releasing can end in a producer's Python code, which must not find an exception pending. */
static void release_aside(void (*release)(PyObject *), PyObject *capsule)
{
    PyObject *type, *value, *traceback;
    PyErr_Fetch(&type, &value, &traceback);
    release(capsule);
    PyErr_Restore(type, value, traceback);
}

typedef enum kind { SCHEMA, ARRAY, DEVICE_ARRAY, STREAM, DEVICE_STREAM, KIND_COUNT } kind;

static const char *const arrow_names[KIND_COUNT] = {"arrow_schema", "arrow_array",
                                                    "arrow_device_array", "arrow_array_stream",
                                                    "arrow_device_array_stream"};

typedef struct arrow_contents {
    union {
        struct ArrowSchema schema;
        struct ArrowArray array; /* which is also how a device array starts */
        struct ArrowDeviceArray device_array;
        struct ArrowArrayStream stream;
        struct ArrowDeviceArrayStream device_stream;
    };
    kind kind;
} arrow_contents;

static void release_arrow(PyObject *capsule)
{
    arrow_contents *held = PyCapsule_GetPointer(capsule, PyCapsule_GetName(capsule));
    if (held->kind == SCHEMA && held->schema.release)
        held->schema.release(&held->schema);
    if ((held->kind == ARRAY || held->kind == DEVICE_ARRAY) && held->array.release)
        held->array.release(&held->array);
    if (held->kind == STREAM && held->stream.release)
        held->stream.release(&held->stream);
    if (held->kind == DEVICE_STREAM && held->device_stream.release)
        held->device_stream.release(&held->device_stream);
    free(held);
}

static void destroy_arrow(PyObject *capsule)
{
    release_aside(release_arrow, capsule);
}

/* A capsule with one of the names above, and an empty struct for an export to fill. */
RISQ_API PyObject *risq_capsule_for_arrow(const char *name)
{
    arrow_contents *held = calloc(1, sizeof *held);
    if (!held)
        return PyErr_NoMemory();
    while (held->kind < KIND_COUNT - 1 && strcmp(arrow_names[held->kind], name) != 0)
        held->kind++;
    PyObject *capsule = PyCapsule_New(held, arrow_names[held->kind], destroy_arrow);
    if (!capsule)
        free(held);
    return capsule;
}

static void delete_tensor(void *tensor, bool is_legacy)
{
    if (is_legacy)
        ((DLManagedTensor *)tensor)->deleter(tensor);
    else
        ((DLManagedTensorVersioned *)tensor)->deleter(tensor);
}

static const char *tensor_name(bool is_legacy)
{
    return is_legacy ? "dltensor" : "dltensor_versioned";
}

/* A consumer renames the capsule when it takes the tensor over. */
static void release_tensor(PyObject *capsule)
{
    for (int is_legacy = 0; is_legacy < 2; is_legacy++)
        if (PyCapsule_IsValid(capsule, tensor_name(is_legacy)))
            delete_tensor(PyCapsule_GetPointer(capsule, tensor_name(is_legacy)), is_legacy);
}

static void destroy_tensor(PyObject *capsule)
{
    release_aside(release_tensor, capsule);
}

RISQ_API PyObject *risq_capsule_for_tensor(void *tensor, bool is_legacy)
{
    PyObject *capsule = PyCapsule_New(tensor, tensor_name(is_legacy), destroy_tensor);
    if (!capsule)
        delete_tensor(tensor, is_legacy);
    return capsule;
}

/* NULL if the capsule holds no such tensor. */
RISQ_API void *risq_capsule_take_tensor(PyObject *capsule, bool is_legacy)
{
    if (!PyCapsule_IsValid(capsule, tensor_name(is_legacy)))
        return NULL;
    void *tensor = PyCapsule_GetPointer(capsule, tensor_name(is_legacy));
    PyCapsule_SetName(capsule, is_legacy ? "used_dltensor" : "used_dltensor_versioned");
    return tensor;
}

RISQ_API void *risq_capsule_contents(PyObject *capsule, const char *name)
{
    return PyCapsule_GetPointer(capsule, name);
}
