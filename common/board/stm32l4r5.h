/* The STM32L4R5 registers that the firmware uses, with the names of ST's reference manual RM0432. */
#ifndef STM32L4R5_H
#define STM32L4R5_H

#include "stm32.h"

#define RCC_CR        REGISTER(0x40021000)
#define RCC_CR_HSION  (1U << 8)
#define RCC_CR_HSIRDY (1U << 10)
#define RCC_CR_PLLON  (1U << 24)
#define RCC_CR_PLLRDY (1U << 25)

#define RCC_CFGR           REGISTER(0x40021008)
#define RCC_CFGR_SW_HSI    (1U << 0)
#define RCC_CFGR_SW_PLL    (3U << 0)
#define RCC_CFGR_SWS       (3U << 2)
#define RCC_CFGR_HPRE_DIV2 (8U << 4)

/* The core runs at input / m * n / r. */
#define RCC_PLLCFGR                  REGISTER(0x4002100C)
#define RCC_PLLCFGR_FACTORS(m, n, r) (((m)-1) << 4 | (n) << 8 | ((r) / 2 - 1) << 25)
#define RCC_PLLCFGR_SRC_HSI          (2U << 0)
#define RCC_PLLCFGR_REN              (1U << 24)

#define RCC_AHB2ENR            REGISTER(0x4002104C)
#define RCC_AHB2ENR_GPIOGEN    (1U << 6)
#define RCC_AHB2ENR_RNGEN      (1U << 18)
#define RCC_APB1ENR1           REGISTER(0x40021058)
#define RCC_APB1ENR1_PWREN     (1U << 28)
#define RCC_APB1ENR2           REGISTER(0x4002105C)
#define RCC_APB1ENR2_LPUART1EN (1U << 0)

#define RCC_CRRCR          REGISTER(0x40021098)
#define RCC_CRRCR_HSI48ON  (1U << 0)
#define RCC_CRRCR_HSI48RDY (1U << 1)

#define FLASH_ACR         REGISTER(0x40022000)
#define FLASH_ACR_LATENCY (15U << 0)
#define FLASH_ACR_PRFTEN  (1U << 8)
#define FLASH_ACR_ICEN    (1U << 9)
#define FLASH_ACR_DCEN    (1U << 10)

#define PWR_CR2        REGISTER(0x40007004)
#define PWR_CR2_IOSV   (1U << 9)
#define PWR_CR5        REGISTER(0x40007080)
#define PWR_CR5_R1MODE (1U << 8)

#define GPIOG           0x48001800
#define GPIO_AF_LPUART1 8U

#define LPUART1_CR1    REGISTER(0x40008000)
#define LPUART_CR1_UE  (1U << 0)
#define LPUART_CR1_TE  (1U << 3)
#define LPUART1_BRR    REGISTER(0x4000800C)
#define LPUART1_ISR    REGISTER(0x4000801C)
#define LPUART_ISR_TXE (1U << 7)
#define LPUART1_TDR    REGISTER(0x40008028)

#endif
