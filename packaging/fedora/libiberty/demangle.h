/* Fedora and RHEL install libiberty's headers at the top of /usr/include. The build searches this
 * folder last, so it is used only where there is no libiberty/ folder. */
#include <demangle.h>
