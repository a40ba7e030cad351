// Times libsikem4 beside CIRCL, in turns on one thread. Run it with `make versus-circl TARGET=native`.
package main

/*
#cgo CFLAGS: -DSIKEM4_SYSTEM_RANDOM
#cgo LDFLAGS: ${SRCDIR}/libsikem4.a
#include <time.h>
#include "sikem4.h"

static double thread_milliseconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1e3 + now.tv_nsec / 1e6;
}
*/
import "C"

import (
	"bytes"
	"crypto/rand"
	"flag"
	"fmt"
	"log"
	"math"
	"runtime"

	"github.com/cloudflare/circl/dh/sidh"
)

// Large enough for any key or ciphertext.
type buffer [1024]byte

func (b *buffer) c() *C.uchar { return (*C.uchar)(&b[0]) }

type parameterSet struct {
	name    string
	field   uint8
	keypair func(pk, sk *buffer)
	encaps  func(ct, ss, pk *buffer)
	decaps  func(ss, ct, sk *buffer)
}

// CIRCL has no SIKEp610.
var sets = []parameterSet{
	{"sikep434", sidh.Fp434,
		func(pk, sk *buffer) { C.sikep434_crypto_kem_keypair(pk.c(), sk.c()) },
		func(ct, ss, pk *buffer) { C.sikep434_crypto_kem_enc(ct.c(), ss.c(), pk.c()) },
		func(ss, ct, sk *buffer) { C.sikep434_crypto_kem_dec(ss.c(), ct.c(), sk.c()) }},
	{"sikep503", sidh.Fp503,
		func(pk, sk *buffer) { C.sikep503_crypto_kem_keypair(pk.c(), sk.c()) },
		func(ct, ss, pk *buffer) { C.sikep503_crypto_kem_enc(ct.c(), ss.c(), pk.c()) },
		func(ss, ct, sk *buffer) { C.sikep503_crypto_kem_dec(ss.c(), ct.c(), sk.c()) }},
	{"sikep751", sidh.Fp751,
		func(pk, sk *buffer) { C.sikep751_crypto_kem_keypair(pk.c(), sk.c()) },
		func(ct, ss, pk *buffer) { C.sikep751_crypto_kem_enc(ct.c(), ss.c(), pk.c()) },
		func(ss, ct, sk *buffer) { C.sikep751_crypto_kem_dec(ss.c(), ct.c(), sk.c()) }},
}

// The least milliseconds that each library has taken for one operation.
type timing struct {
	operation   string
	ours, circl float64
}

func timed(least *float64, work func()) {
	start := C.thread_milliseconds()
	work()
	*least = min(*least, float64(C.thread_milliseconds()-start))
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

// Each library encapsulates to the other's key, so every run also checks that the two agree.
func compare(set parameterSet, runs int) []*timing {
	never := math.Inf(1)
	keygen, encaps, decaps := &timing{"keygen", never, never}, &timing{"encaps", never, never}, &timing{"decaps", never, never}
	var kem sidh.KEM
	kem.Allocate(set.field, rand.Reader)
	private := sidh.NewPrivateKey(set.field, sidh.KeyVariantSike)
	public := sidh.NewPublicKey(set.field, sidh.KeyVariantSike)
	ourPublic := sidh.NewPublicKey(set.field, sidh.KeyVariantSike)
	keySize, ctSize, secretSize := public.Size(), kem.CiphertextSize(), kem.SharedSecretSize()
	var pk, sk, circlPk, toCircl, toUs, ourSent, circlSent, ourReceived, circlReceived buffer

	for range runs {
		timed(&keygen.ours, func() { set.keypair(&pk, &sk) })
		timed(&keygen.circl, func() {
			must(private.Generate(rand.Reader))
			private.GeneratePublicKey(public)
			public.Export(circlPk[:keySize])
		})
		timed(&encaps.ours, func() { set.encaps(&toCircl, &ourSent, &circlPk) })
		timed(&encaps.circl, func() {
			must(ourPublic.Import(pk[:keySize]))
			must(kem.Encapsulate(toUs[:ctSize], circlSent[:secretSize], ourPublic))
		})
		timed(&decaps.ours, func() { set.decaps(&ourReceived, &toUs, &sk) })
		timed(&decaps.circl, func() {
			must(kem.Decapsulate(circlReceived[:secretSize], private, public, toCircl[:ctSize]))
		})
		if !bytes.Equal(ourSent[:], circlReceived[:]) || !bytes.Equal(circlSent[:], ourReceived[:]) {
			log.Fatalf("%s: sikem4 and CIRCL disagree on a shared secret", set.name)
		}
	}
	return []*timing{keygen, encaps, decaps}
}

func main() {
	log.SetFlags(0)
	runs := flag.Int("runs", 200, "key exchanges for each set and library")
	flag.Parse()
	if *runs < 1 || flag.NArg() > 0 {
		log.Fatal("the only option is -runs N, for an N of 1 or more")
	}
	runtime.LockOSThread()

	fmt.Printf("The least CPU time of %d runs. CIRCL's decapsulation validates the ciphertext; sikem4's does not.\n\n", *runs)
	fmt.Printf("| Set | Operation | sikem4 %s (ms) | CIRCL 1.6.1 (ms) | Speed-up |\n", C.GoString(C.sikem4_backend()))
	fmt.Println("|---|---|--:|--:|--:|")
	for _, set := range sets {
		for _, t := range compare(set, *runs) {
			fmt.Printf("| %s | %s | %.3f | %.3f | %.2f |\n", set.name, t.operation, t.ours, t.circl, t.circl/t.ours)
		}
	}
}
