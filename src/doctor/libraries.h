/* What NVIDIA's other libraries, and the kernel, say of the machine. */
#ifndef DOCTOR_LIBRARIES_H
#define DOCTOR_LIBRARIES_H

#include "core/driver.h"
#include "risq/doctor.h"

/* Versions are written as text, which is empty if there is none. */
enum { VERSION_SIZE = 96 };

void find_cublas(const plugin_facts *facts, char version[VERSION_SIZE], fault *found);
void find_nccl(char version[VERSION_SIZE]);
void find_nvml(char version[VERSION_SIZE], char driver_version[VERSION_SIZE]);

void count_ecc_errors(const card_facts *about, risq_card *card);

/* Whether the bus has one of NVIDIA's cards, with a driver or not. */
bool has_nvidia_hardware(void);

#endif
